"""Types into psql on a terminal, connected to the URL given, and prints each step that it gets past."""

import os
import pty
import select
import subprocess
import sys
import time

ENDLESS = "SELECT count(*) FROM sales a, sales b, sales c, sales d WHERE (a.id * b.id + c.id * d.id) % 1000003 = 7"
PROMPT = "ready> "


def expect(terminal: int, keys: str, *wanted: str) -> None:
    """Types keys, and waits until all that is wanted has appeared."""
    os.write(terminal, keys.encode())
    seen = b""
    while not all(text.encode() in seen for text in wanted):
        if not select.select([terminal], [], [], 60)[0]:
            sys.exit(f"after {keys!r}, {wanted} did not appear in {seen!r}")
        seen += os.read(terminal, 4096)
    print(repr(keys), wanted)


def await_endless(url: str) -> None:
    """Waits until the server runs the query, since it ignores a cancel before that."""
    running = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query LIKE 'SELECT count(*) FROM sales a,%'"
    while not subprocess.check_output(["psql", "-XAt", "-c", running, url]):
        time.sleep(0.05)


def main(url: str) -> None:
    child, terminal = pty.fork()
    if child == 0:
        environment = {**os.environ, "TERM": "dumb", "PSQL_HISTORY": os.devnull, "INPUTRC": os.devnull}
        os.execvpe("psql", ["psql", "-X", "-A", "-P", "pager=off", "-v", f"PROMPT1={PROMPT}", url], environment)
    expect(terminal, "", PROMPT)
    expect(terminal, "SELECT count(*) FROM prod\t", "product ")
    expect(terminal, "WHERE list_p\t", "list_price ")
    expect(terminal, "> 50;\n", "(1 row)", PROMPT)
    expect(terminal, "SET statement_ti\t", "timeout ")
    expect(terminal, "TO '1min';\n", PROMPT)
    expect(terminal, "\\dt publ\t", "public.")
    expect(terminal, "sto\t", "store ")
    expect(terminal, "\n", "(1 row)", PROMPT)
    expect(terminal, ENDLESS + ";\n", "\n")
    await_endless(url)
    expect(terminal, "\x03", "canceling statement due to user request", PROMPT)
    expect(terminal, "SELECT 6 * 7;\n", "42", PROMPT)
    os.close(terminal)
    os.waitpid(child, 0)


main(sys.argv[1])
