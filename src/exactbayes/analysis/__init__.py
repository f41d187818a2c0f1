"""The jobs that stand on a posterior."""

__all__: list[str] = []
