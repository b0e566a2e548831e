"""Reading transcripts as the client leaves them."""

import json
from datetime import datetime, timezone

from agent_team.client import transcripts
from agent_team.engine.core import events


def message(name, output, at=None):
    usage = {"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": None}
    stamp = (at or datetime.now(timezone.utc)).isoformat().replace("+00:00", "Z")
    return (
        json.dumps({"type": "assistant", "timestamp": stamp, "message": {"id": name, "usage": usage}}) + "\n"
    )


def lead(table, cli, *paths):
    for path in paths:
        run = table.run
        run.record(
            events.Adopted(lead=table.session, transcript=str(path), seal=run.state.lead.seal, team=None)
        )
    return cli("status", "--json").json["tokens"]["by_agent"]["lead"]


def test_each_message_counts_once_and_only_within_the_run(table, cli, tmp_path):
    table.type("fix it")
    earlier = message("old", 500, datetime(2020, 1, 1, tzinfo=timezone.utc))
    both = message("a", 1) + message("a", 7)
    (tmp_path / "first").write_text(earlier + both + '["usage"]\n' + message("cut", 900)[:-9])
    (tmp_path / "forked").write_text(both + message("b", 3))
    counted = lead(table, cli, tmp_path / "first", tmp_path / "forked")
    assert counted == {"input": 20, "output": 10, "cache_write": 0, "cache_read": 0}


def test_the_leads_model_is_found_behind_a_long_tool_result(table, tmp_path):
    def answer(model):
        return message("a", 1).replace('"id"', f'"model": "{model}", "id"')

    table.type("fix it")
    state, file = table.run.state, tmp_path / "lead"
    state.lead.transcripts = [str(file)]
    for after in ("", "x" * transcripts.TAIL_BYTES + "\n"):
        file.write_text(answer("haiku") + answer("opus") + after + answer("<synthetic>"))
        assert transcripts.model(state) == "opus"


def test_a_count_outlives_its_transcript(table, cli, tmp_path):
    table.type("fix it")
    for name in "ab":
        (tmp_path / name).write_text(message(name, 5))
    lead(table, cli, tmp_path / "a", tmp_path / "b")
    transcripts.measure(table.run)
    (tmp_path / "a").unlink()
    assert lead(table, cli)["output"] == 10
