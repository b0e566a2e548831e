"""YAML specs and Jinja templates in; agents, skills, hooks and the compiled team out.

Loading and compiling gather every fault as a `Diagnostic` instead of stopping at the first:

    specs = load_specs([plugin_root() / "templates", customization])   # specs.py
    team = compile_team(specs)                                         # compiler.py
    specs.findings, specs.where("roles", "reviewer", "tools")
"""
