"""What a user of the terminal client sees, screen by screen."""

import re
import time

SCROLLED = re.compile(r"\(ctrl\+end\)", re.I)


def squeezed(words):
    """Without what breaking the lines has changed."""
    return re.sub(r"[\s│]", "", words)


class Screens:
    def __init__(self, terminal, model, folder):
        self.terminal, self.model, self.folder = terminal, model, folder

    def now(self, *options):
        return self.terminal._tmux("capture-pane", "-p", *options, "-t", "%0")

    def settled(self):
        last = None
        while last != (last := self.now()):
            time.sleep(0.15)
        return last

    def keep(self, name, pattern):
        self.terminal.see(pattern)
        screen = self.settled()
        (self.folder / f"{name}.txt").write_text(screen, encoding="utf-8")
        return screen

    def page_up(self, name, until):
        """All that PgUp shows, up to these words, as one text. It then returns to the end."""
        pages = [self.now()]
        while until not in pages[-1]:
            self.terminal.press("PPage")
            self.model.wait(lambda: self.now() != pages[-1], self.now)
            pages.append(self.settled())
        self.terminal.press("C-End")
        self.model.wait(lambda: not SCROLLED.search(self.now()), self.now)
        # The first row repeats the prompt, and the last has the way back written over it.
        lines = []
        for page in reversed(pages):
            rows = [row.rstrip() for row in page.splitlines()]
            rows = rows[1:-1] if SCROLLED.search(page) else rows
            shared = max(n for n in range(len(rows) + 1) if lines[len(lines) - n :] == rows[:n])
            lines += rows[shared:]
        (self.folder / f"{name}-whole.txt").write_text("\n".join(lines), encoding="utf-8")
        return "\n".join(lines)
