"""The import-linter contract that its built-in types cannot state."""

from importlinter import Contract, ContractCheck, output


class PrivateModules(Contract):
    """No package imports a module of another whose name starts with an underscore."""

    def check(self, graph, verbose):
        breaches = [
            f"{importer} -> {module}"
            for module in sorted(graph.modules)
            if any(part.startswith("_") for part in module.split(".")[2:])
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if importer.split(".")[:2] != module.split(".")[:2]
        ]
        return ContractCheck(kept=not breaches, metadata={"breaches": breaches})

    def render_broken_contract(self, check):
        for breach in check.metadata["breaches"]:
            output.print_error(breach)
