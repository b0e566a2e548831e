"""Find, check and render templates, from the plugin's folder and the customizations over it."""

from __future__ import annotations

import re
import traceback
import uuid
from collections.abc import Callable, MutableMapping, Sequence
from pathlib import Path
from types import CodeType
from typing import Any

from jinja2 import BaseLoader, Environment, Template, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError

from agent_team.engine.parsing.schema import choose
from agent_team.reading.diagnostics import Diagnostic, Severity
from agent_team.reading.document import read_text, whole_characters
from agent_team.render import sandbox
from agent_team.render.failures import RAW, explain
from agent_team.render.sandbox import parse

BASE_TEMPLATES = {"roles": "roles/_role.md.j2", "patterns": "patterns/_playbook.md.j2"}
_MAIN_BLOCKS = {"roles": "method", "patterns": "guidance"}
# Stands for the newlines in a value while the template's blank lines are collapsed. Random, so no text has it.
_KEPT_NEWLINE = f"\0{uuid.uuid4().hex}\0"
_FRONTMATTER = re.compile(r"\s*---[ \t]*\n(?:#.*\n|\n)*[\w-]+:(?s:.*?)\n---[ \t]*$", re.MULTILINE)
# The plugin's templates are rendered again for each layer, and compiling them is most of the time.
_compiled: dict[tuple[object, ...], CodeType] = {}


class _Reported(Exception):
    """The template cannot be used, and a finding says why."""


class Templates(BaseLoader):
    """A template's name means the file in the topmost layer, but inside that file it means the one below.

    So a customization extends the template that it replaces, and later improvements arrive.
    """

    def __init__(self, folders: Sequence[Path], findings: list[Diagnostic]) -> None:
        self.folders, self.findings = list(folders), findings
        self.files: set[str] = set()
        self.escape: Callable[[str], str] = str
        self.jinja = sandbox.environment(loader=self, finalize=self._finalize, auto_reload=False)
        self.jinja.join_path = self._resolve  # type: ignore[assignment,method-assign]

    def exists(self, name: str, below: int | None = None) -> bool:
        return any((folder / name).is_file() for folder in self.folders[:below])

    def render(self, name: str, context: dict[str, Any], escape: Callable[[str], str] = str) -> str:
        """The text, or nothing and a finding. `escape` is applied to each value that is put in."""
        self.escape = escape
        try:
            with sandbox.limits():
                text = self.jinja.get_template(self._resolve(name)).render(context)
            if len(text) > sandbox.MAX_CHARACTERS:
                raise sandbox.Runaway
        except _Reported:
            return ""
        except Exception as error:
            # A template is a program, and can fail in any way that Python can.
            self._report(*self._place(name, error), *explain(error, context, self.folders))
            return ""
        text = re.sub(r"\n{3,}", "\n\n", text).strip("\n")
        return whole_characters(text.replace(_KEPT_NEWLINE, "\n")) + "\n"

    def _finalize(self, value: Any) -> str:
        return re.sub(r"\n{3,}", lambda run: _KEPT_NEWLINE * len(run[0]), self.escape(str(value)))

    def _resolve(self, name: str, parent: str = "") -> str:
        """A name as `<folder's index>:<name>`, which is what Jinja caches by."""
        level, _, asker = parent.partition(":")
        if name.startswith("/") or ".." in name.split("/"):
            raise SecurityError(f"`{name}` is outside the template folders")
        for spelling in (name, (Path(asker).parent / name).as_posix()):
            for index in reversed(range(int(level) if spelling == asker else len(self.folders))):
                if (self.folders[index] / spelling).is_file():
                    return f"{index}:{spelling}"
        # A new role has no template below it, so extending its own name gives the base template of all roles.
        if name == asker and (frame := self._base_template(name)):
            return self._resolve(frame)
        return f":{name}"

    def _base_template(self, name: str) -> str | None:
        return None if Path(name).name.startswith("_") else BASE_TEMPLATES.get(name.partition("/")[0])

    def _path(self, key: str) -> Path:
        level, _, name = key.partition(":")
        if not level:
            raise TemplateNotFound(name)
        folder = self.folders[int(level)]
        if level != "0" and not (folder / name).resolve().is_relative_to(folder.resolve()):
            self._report(folder / name, 1, "This links to outside the template folders.", "Copy the file in.")
            raise _Reported
        return folder / name

    def load(
        self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> Template:
        path = self._path(name)
        self.files.add(str(path))
        source = self._source(name)
        tree = parse(*source)
        self._check_blocks(name, tree)
        if (code := _compiled.get((*source, self.escape))) is None:
            code = _compiled[(*source, self.escape)] = environment.compile(tree, name, str(path))
        return environment.template_class.from_code(environment, code, globals or {})

    def _source(self, key: str) -> tuple[str, str, str]:
        """A template's text, name and file, as Jinja's parser takes them."""
        path = self._path(key)
        text = read_text(path, self.findings)
        if text is None:
            raise _Reported
        level, _, name = key.partition(":")
        if level != "0":
            text = self._without_frontmatter(text, path)
            tree = parse(text, key, str(path))
            self._check_comments(text, path)
            text = text if tree.find(nodes.Extends) else self._completed(text, tree, name, int(level))
        return text, key, str(path)

    def _without_frontmatter(self, text: str, path: Path) -> str:
        """People paste in a whole agent's file, whose settings would become prose."""
        if not (head := _FRONTMATTER.match(text)):
            return text
        cause = "Frontmatter sets nothing in a template, so it is left out."
        fix = f"Move its settings, such as `model` and `tools`, to {path.name.partition('.')[0]}.yaml."
        self._report(path, 1, cause, fix, "warning")
        return "\n" * head[0].count("\n") + text[head.end() :]

    def _check_comments(self, text: str, path: Path) -> None:
        """`${#list[@]}` and `{#anchor}` open a Jinja comment, which runs to any later `#}`."""
        for line, kind, token in self.jinja.lex(text):
            if kind == "comment" and (opening := re.match(r"[^\s#{}][^{}\n]*(?<!#)}", token)):
                cause = f"`{{#{opening[0]}` starts a Jinja comment, so all up to the next `#}}` is left out."
                self._report(path, line, cause, RAW, "warning")

    def _completed(self, text: str, tree: nodes.Template, name: str, level: int) -> str:
        """Add the `extends` that plain text or bare blocks imply, on line 1 so that line numbers stay true.

        Left alone they would replace the whole prompt, and with it the instruction to read the brief.
        """
        extends, replaces = f'{{% extends "{name}" %}}', self.exists(name, level)
        is_prompt = self._base_template(name) or name in BASE_TEMPLATES.values()
        if not _loose_text(tree):
            return extends + text if is_prompt or (replaces and tree.find(nodes.Block)) else text
        if not is_prompt or tree.find(nodes.Block):
            return text
        if replaces:
            return f"{extends}{{% block extra %}}{{{{ super() }}}}{text}\n{{% endblock %}}"
        return f"{extends}{{% block {_MAIN_BLOCKS[name.partition('/')[0]]} %}}{text}\n{{% endblock %}}"

    def _check_blocks(self, key: str, tree: nodes.Template) -> None:
        """Report what Jinja would silently drop: a block that no parent has, and text outside the blocks."""
        known = self._inherited_blocks(key, tree, {key})
        if known is None:
            return
        for block in tree.body:
            if isinstance(block, nodes.Block) and block.name not in known:
                cause = f"The template that this extends has no block `{block.name}`."
                self._report(self._path(key), block.lineno, cause, choose(block.name, known))
        for line in _loose_text(tree)[:1]:
            cause = "This text is outside every block, so it would be left out."
            self._report(self._path(key), line, cause, "Put it in `{% block extra %}` ... `{% endblock %}`.")

    def _inherited_blocks(self, key: str, tree: nodes.Template, seen: set[str]) -> list[str] | None:
        extends = tree.find(nodes.Extends)
        if extends is None or not isinstance(extends.template, nodes.Const):
            return None
        try:
            parent = self._resolve(str(extends.template.value), key)
            self._path(parent)
        except (TemplateNotFound, SecurityError):
            return None  # Rendering reports it, with the line.
        if parent in seen:
            self._report(self._path(key), extends.lineno, "Templates extend each other.", "Break the circle.")
            raise _Reported
        above = parse(*self._source(parent))
        further = self._inherited_blocks(parent, above, seen | {parent}) or []
        return list(dict.fromkeys(further + [block.name for block in above.find_all(nodes.Block)]))

    def _report(self, file: Path, line: int, cause: str, fix: str, severity: Severity = "error") -> None:
        finding = Diagnostic(str(file), line, severity, cause, fix)
        if finding not in self.findings:
            self.findings.append(finding)

    def _place(self, name: str, error: Exception) -> tuple[Path, int]:
        file = next((top / name for top in self.folders[::-1] if (top / name).exists()), Path(name))
        if isinstance(error, TemplateSyntaxError):
            return Path(error.filename or file), error.lineno
        # Jinja rewrites a traceback to point at the templates' own lines.
        if frames := [f for f in traceback.extract_tb(error.__traceback__) if f.filename in self.files]:
            return Path(frames[-1].filename), frames[-1].lineno or 1
        return file, 1


def _loose_text(node: nodes.Node) -> list[int]:
    """The lines at which a template puts out something outside its blocks."""
    if isinstance(node, nodes.TemplateData):
        blank = len(node.data) - len(node.data.lstrip())
        return [node.lineno + node.data.count("\n", 0, blank)] if node.data.strip() else []
    if isinstance(node, nodes.Output):
        parts = (_loose_text(n) if isinstance(n, nodes.TemplateData) else [n.lineno] for n in node.nodes)
        return [line for part in parts for line in part]
    if isinstance(node, nodes.Include):
        return [node.lineno]
    if isinstance(node, (nodes.Template, nodes.If, nodes.For, nodes.With)):
        return [line for child in node.iter_child_nodes() for line in _loose_text(child)]
    return []
