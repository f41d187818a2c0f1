from exactbayes.cli import run

run()
