"""Write the pages that are made from the code: `make docs`."""

import inspect
import re
from pathlib import Path
from typing import get_type_hints

import click

import exactbayes as xb
from exactbayes.cli import main
from exactbayes.cli.model_verb import ModelVerb

MADE = "<!-- Made from the code by `make docs`. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def prose(text):
    return re.sub(r"([*<])", r"\\\1", " ".join(text.split()))


def summary(thing):
    return prose((inspect.getdoc(thing) or "").partition("\n\n")[0])


def details(thing):
    """A docstring's paragraphs, less its examples."""
    paragraphs = (inspect.getdoc(thing) or "").split("\n\n")
    return [" ".join(text.split()) for text in paragraphs if not text.startswith((">>>", "\b"))]


def call(name, thing):
    parameters = [x for x in inspect.signature(thing).parameters.values() if x.name not in ("self", "cls")]
    return f"`{name}{inspect.Signature([x.replace(annotation=x.empty) for x in parameters])}`"


def variants(kind):
    """The classes that a model's constructor chooses among."""
    inner = [x for child in kind.__subclasses__() if "name" not in vars(child) for x in variants(child)]
    return ([kind] if hasattr(kind, "family") else []) + inner


def family(kind):
    if not kind.has_closed_evidence:
        return "none: by quadrature"
    prior = kind.family if hasattr(xb, kind.family.__name__) else get_type_hints(kind.conjugate_update)["prior"]
    members = [prior] if hasattr(xb, prior.__name__) else prior.__subclasses__()
    return " or ".join(x.__name__ for x in members if hasattr(xb, x.__name__))


def models():
    kinds = sorted(xb.Model.catalogue.items())
    rows = [
        [f"[{name}](#{name})", summary(kind), "; ".join(dict.fromkeys(map(family, variants(kind))))]
        for name, kind in kinds
    ]
    parts = [
        "# Models",
        "Each has a posterior, a predictive and an evidence, and takes groups, weights and mixture priors. A model of"
        " one parameter takes any prior. No default prior depends on the data's units; an improper one gives no"
        " evidence.",
        table(["Model", "For", "Conjugate prior"], rows),
    ]
    for name, kind in kinds:
        defaults = dict.fromkeys(x.default_prior_name for x in variants(kind) if x.default_prior_name)
        fields = [[f"`{x.name}`", x.help, "a category" if x.categorical else x.support.rule] for x in kind.inputs]
        fields += [[f"`{x.name}` ", x.help, "a constant of the model"] for x in kind.constants]
        parts += [f"## {name}", call(f"xb.{kind.__name__}", kind.__init__), summary(kind), *details(kind)[1:]]
        parts += [f"Default prior: {'; or '.join(defaults)}."] * bool(defaults) + [
            table(["Input", "Meaning", "Must be"], fields)
        ]
    return "\n\n".join([parts[0], MADE, *parts[1:]]) + "\n"


def flags(command):
    context = click.Context(command)
    records = (parameter.get_help_record(context) for parameter in command.params)
    return {record[0]: prose(record[1]) for record in records if record}


def command_line():
    verbs = {name: main.get_command(None, name) for name in main.list_commands(None)}
    options = {
        x: flags(verb.get_command(None, "bernoulli") if isinstance(verb, ModelVerb) else verb)
        for x, verb in verbs.items()
    }
    parts = [
        "# The command line",
        MADE,
        "Results go to standard output, and progress and errors to standard error. The exit status is 0, 1 for bad data"
        " and 2 for bad usage. JSON is strict and at full precision. In CSV, a label that a spreadsheet would run as a"
        " formula gains a leading apostrophe, and the notes go to standard error. A table that is wider than the"
        " terminal goes on in a block below; in a file or a pipe, each row is one line.",
        "A [model's](models.md) inputs and constants are its flags; `--y` stands for them below. With files they name"
        " columns, and without they hold values, such as `--y 1,0,1`. `--prior` takes the spelling that Python prints,"
        " which is parsed and never evaluated.",
    ]
    for name, verb in verbs.items():
        examples = re.findall(r"^\s*(.*exactbayes .*)$", inspect.cleandoc(verb.help).partition("\b")[2], re.MULTILINE)
        shared = [x for x in options[name] if name != "fit" and options["fit"].get(x) == options[name][x]]
        own = [[f"`{flag}`", text] for flag, text in options[name].items() if flag not in shared]
        text = inspect.cleandoc(verb.help).partition("\b")[0]
        parts += [f"## {name}", prose(text), "```sh\n" + "\n".join(examples) + "\n```"]
        parts += [table(["Flag", "Meaning"], own)] * bool(own)
        parts += [f"As for `fit`: {', '.join(f'`{flag.split()[0]}`' for flag in shared)}."] * bool(shared)
    return "\n\n".join(parts) + "\n"


def members(kind):
    for name in dict.fromkeys(name for owner in kind.__mro__[:-1] for name in vars(owner)):
        member = inspect.getattr_static(kind, name)
        if not name.startswith("_") and inspect.isfunction(member):
            yield name, [call(name, member), summary(member) if member.__doc__ else ""]
        elif not name.startswith("_") and (isinstance(member, property) or hasattr(member, "compute")):
            yield name, [f"`{name}`", prose((member.__doc__ or "").partition("\n\n")[0])]


def python():
    public = {name: getattr(xb, name) for name in sorted(xb.__all__)}
    functions = [[call(name, thing), summary(thing)] for name, thing in public.items() if inspect.isfunction(thing)]
    families = [x for x in public.values() if inspect.isclass(x) and issubclass(x, xb.Law) and "__init__" in vars(x)]
    pictures = [[call(name, getattr(xb.plot, name)), summary(getattr(xb.plot, name))] for name in xb.plot.__all__]
    parts = [
        "# Python reference",
        MADE,
        "Everything is at the top level: `import exactbayes as xb`. [The models](models.md) have a page of their own,"
        " and `help()` gives more on any name. Every error raised on purpose is a `ValueError`: a `UsageError`,"
        " `DataError`, `ImproperError` or `AccuracyError`.",
        "## Functions",
        table(["Call", "Meaning"], functions),
        "## Distributions",
        table(["Call", "Meaning"], [[call(x.__name__, x.__init__), summary(x)] for x in families]),
    ]
    for kind, names in INTERFACE.items():
        known = dict(members(kind))
        parts += [f"## {kind.__name__}", summary(kind), table(["Member", "Meaning"], [known[x] for x in names.split()])]
    return "\n\n".join([*parts, "## xb.plot", table(["Call", "Meaning"], pictures)]) + "\n"


INTERFACE = {
    xb.Distribution: "pdf logpdf pmf logpmf cdf logcdf sf logsf prob ppf isf mean median mode var std interval hdi"
    " sample to_scipy",
    xb.Model: "update prior predictive prior_worth robust prior_at stream replace",
    xb.Posterior: "update with_prior dist prior marginal mean median mode std interval hdi prob sample predictive"
    " log_evidence log_likelihood hypotheses method n skipped notes groups summary report save",
    xb.Comparison: "prob_best expected_loss difference lift prob_beats prob_equal under labels experiments"
    " notes summary",
}
PAGES = {"models.md": models, "cli.md": command_line, "python.md": python}

if __name__ == "__main__":
    for name, make in PAGES.items():
        Path(__file__).with_name(name).write_text(make())
