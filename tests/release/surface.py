"""Print what programs can rely on in the Barpoint that runs this file, as a JSON list of facts.

Its input is a JSON list of Python programs, whose imports from Barpoint count too. Each fact of a
release must hold in every later version.
"""

import ast
import importlib
import inspect
import json
import pkgutil
import sys

import typer.main

import barpoint.v1
import barpoint_client
from barpoint_server.cli import app


def imported(code):
    """The names that the code imports from Barpoint, and what it uses of imported modules."""
    nodes = [*ast.walk(ast.parse(code))]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("barpoint"):
            for name in (alias.name for alias in node.names):
                yield f"{node.module}.{name}"
                if inspect.ismodule(pkgutil.resolve_name(f"{node.module}.{name}")):
                    used = (n for n in nodes if isinstance(n, ast.Attribute))
                    used = (n.attr for n in used if ast.unparse(n.value) == name)
                    yield from (f"{node.module}.{name}.{attribute}" for attribute in used)


def python_facts(name, value):
    yield name
    if inspect.isfunction(value):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            how = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
            optional = parameter.default is not parameter.empty
            default = f"={parameter.default!r}" if optional else ""
            yield f"{name} takes {parameter.name}{default} {how}"
        yield f"{name} needs {_required(value)}"
    elif inspect.isclass(value) and not hasattr(value, "DESCRIPTOR"):
        yield from (f"{name} is a {base.__name__}" for base in value.__mro__)
        for member in dir(value):
            if not member.startswith("_"):
                yield from python_facts(f"{name}.{member}", getattr(value, member))


def _required(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty]


def command_facts(name, command):
    yield name
    # To need fewer breaks no program.
    for count in range(sum(each.required for each in command.params), len(command.params) + 1):
        yield f"{name} needs at most {count} arguments"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{name} takes argument {place}" for place in range(len(arguments)))
    for option in (each for each in command.params if each not in arguments):
        form = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{name} {flag}{form}"
            if option.envvar:
                yield f"{name} {flag} defaults to ${option.envvar}"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_facts(f"{name} {word}", subcommand)


def protocol_facts():
    for module in pkgutil.iter_modules(barpoint.v1.__path__, "barpoint.v1."):
        if not module.name.endswith("_pb2"):
            continue
        file = importlib.import_module(module.name).DESCRIPTOR
        for message in file.message_types_by_name.values():
            for field in message.fields:
                kind = getattr(field.message_type or field.enum_type, "full_name", field.type)
                kind = f"repeated {kind}" if field.is_repeated else kind
                yield f"{module.name}: {kind} {field.full_name} = {field.number}"
        for enum in file.enum_types_by_name.values():
            yield from (f"{module.name}: {each.name} = {each.number}" for each in enum.values)
        for service in file.services_by_name.values():
            for call in service.methods:
                messages = call.input_type.name, call.output_type.name
                streams = call.client_streaming, call.server_streaming
                yield f"{module.name}: {call.full_name} {messages} {streams}"


def facts(programs):
    exported = (f"barpoint_client.{name}" for name in barpoint_client.__all__)
    for name in {*exported, *(name for code in programs for name in imported(code))}:
        yield from python_facts(name, pkgutil.resolve_name(name))
    yield from command_facts("barpoint", typer.main.get_command(app))
    yield from protocol_facts()


if __name__ == "__main__":
    print(json.dumps(sorted(set(facts(json.load(sys.stdin))))))
