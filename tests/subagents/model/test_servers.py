"""The ways in which real servers differ, each through HTTP."""

import gzip
import os
import threading
from email.utils import formatdate

import anyio
import pytest

from shippies.errors import Rejected, Unavailable
from shippies.store import state_home
from subagents.model import NoTools, Overflow, endpoint
from subagents.model.faults import Fault
from tests.model_server import KEY, Raw, Says, calls, error
from tests.subagents.scripted import CALL, HELLO, TOOLS, scripted

pytestmark = pytest.mark.anyio

LONG = [{"role": "user", "content": "one two " * 6000}]
NEEDS_RESPONSES = error(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(endpoint, "WAITS", (0.001,) * 4)


def answered(reply):
    results = [{"role": "tool", "tool_call_id": c.id, "content": "ok"} for c in reply.tool_calls]
    return [reply.message, *results]


async def test_a_plain_request_sends_only_what_every_server_takes():
    async with scripted(["Hi"]) as s:
        assert (await s.ask()).text == "Hi"
    assert s.requests[0].body == {"model": "m", "messages": HELLO, "max_tokens": 8192}


@pytest.mark.parametrize(
    ("settings", "refused", "message", "instead"),
    [
        (
            {},
            "max_tokens",
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            "max_completion_tokens",
        ),
        (
            {"cap_parameter": "max_completion_tokens"},
            "max_completion_tokens",
            "Extra inputs are not permitted: max_completion_tokens",
            "max_tokens",
        ),
        ({"temperature": 0}, "temperature", "'temperature' does not support 0", "model"),
        ({"top_p": 0.9}, "top_p", "`top_p` is deprecated for this model.", "model"),
        ({"reasoning_effort": "low"}, "reasoning_effort", "Unknown: reasoning_effort", "model"),
    ],
)
async def test_a_parameter_that_is_refused_is_adjusted_once(settings, refused, message, instead):
    script = lambda r: error(400, message) if refused in r.body else "Hi"  # noqa: E731
    async with scripted(script, **settings) as s:
        await s.ask()
        await s.ask()
    assert [refused in request.body for request in s.requests] == [True, False, False]
    assert instead in s.requests[-1].body


async def test_calls_that_draw_one_complaint_together_all_get_through():
    script = lambda r: error(400, "max_tokens is not supported") if "max_tokens" in r.body else "Hi"  # noqa: E731
    async with scripted(script, delay=0.02) as s, anyio.create_task_group() as tasks:
        for _ in range(5):
            tasks.start_soon(s.ask)
    assert len(s.paid) == 5


async def test_a_server_that_refuses_both_names_for_the_cap_ends_the_run():
    async with scripted([error(400, "bad max_tokens")]) as s:
        with pytest.raises(Unavailable, match="bad max_tokens"):
            await s.ask()
    assert len(s.requests) == 2


async def test_a_cap_above_the_models_own_is_lowered():
    said = "max_tokens is too large: 8192. This model supports at most 4096 completion tokens"
    async with scripted([error(400, said), "Hi"]) as s:
        await s.ask()
    assert s.requests[1].body["max_tokens"] == 4096


async def test_tools_with_reasoning_move_to_the_responses_api_and_send_the_reasoning_back():
    async with scripted([NEEDS_RESPONSES, calls(("read", {"path": "a"})), "Done"]) as s:
        first = await s.ask(HELLO, TOOLS)
        second = await s.ask(HELLO + answered(first), TOOLS)
    assert (first.tool_calls[0].arguments, second.text) == ({"path": "a"}, "Done")
    request = s.requests[2]
    assert (request.path, request.body["store"]) == ("/v1/responses", False)
    assert request.body["tools"] == [{"type": "function", **TOOLS[0], "strict": False}]
    kinds = [item.get("type") for item in request.body["input"]]
    assert kinds == [None, "reasoning", "function_call", "function_call_output"]
    assert s.paid[0].usage.input_tokens == s.requests[1].size // 4


async def test_a_proxy_with_no_responses_api_gets_tools_without_reasoning():
    async with scripted([NEEDS_RESPONSES, error(404, "Not found"), "Hi"]) as s:
        await s.ask(HELLO, TOOLS)
    assert s.requests[2].body["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/m does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error(404, "No endpoints found that support tool use."),
        error(500, "tools param requires --jinja flag"),
    ],
)
async def test_a_refusal_of_tools_is_remembered(refusal):
    async with scripted([refusal]) as s:
        with pytest.raises(NoTools):
            await s.ask(HELLO, TOOLS)
        assert s.models.protocol("fast") == "blocks"


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_reasoning_that_uses_up_the_cap_is_given_more(api):
    thinking = Says(finish="length", message={"reasoning_content": "Hmm"})
    async with scripted([thinking, "Hi"], api=api) as s:
        assert (await s.ask()).text == "Hi"
    assert [request.cap for request in s.requests] == [8192, 32768]
    assert len(s.paid) == 2


@pytest.mark.parametrize(
    "cut",
    [
        calls(("read", '{"path": "a'), finish="length"),
        calls(("read", {}), body={"usage": {"prompt_tokens": 9, "completion_tokens": 8192}}),
    ],
)
async def test_a_call_that_was_cut_off_is_asked_for_again(cut):
    async with scripted([cut, calls(("read", {"path": "a"}))]) as s:
        assert (await s.ask(HELLO, TOOLS)).tool_calls[0].arguments == {"path": "a"}


@pytest.mark.parametrize("arguments", ['{"path": "a', "[1]", '{"path": "\\ud800"}'])
async def test_broken_arguments_never_go_back(arguments):
    async with scripted([calls(("read", arguments)), "Hi"]) as s:
        reply = await s.ask(HELLO, TOOLS)
        await s.ask(HELLO + answered(reply), TOOLS)
    assert reply.tool_calls[0].arguments is None
    assert s.requests[1].messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"


async def test_repeated_and_empty_ids_are_made_unique():
    async with scripted([calls(*[("read", {})] * 3, ids=("a", "a", ""))]) as s:
        history = list(HELLO)
        for _ in range(3):
            history += answered(await s.ask(history, TOOLS))
    assert len({m["tool_call_id"] for m in history if m["role"] == "tool"}) == 9


@pytest.mark.parametrize("usage", [None, "many", {"prompt_tokens": None}])
async def test_absent_usage_is_estimated(usage):
    async with scripted([Says(None, body={"usage": usage})]) as s:
        assert (await s.ask()).text == ""
    assert min(s.paid[0].usage.input_tokens, s.paid[0].usage.output_tokens) > 0


@pytest.mark.parametrize(
    "passing",
    [
        Says(body={"choices": []}),
        Says(body={"choices": None}),
        Says(body={"error": None, "choices": [{"error": {"code": "503"}, "message": {}}]}),
        Says("half", body={"error": {"code": 502, "message": "Provider returned error"}}),
        Says(body={"choices": [{"error": {"code": 429, "message": "Slow down"}, "message": {}}]}),
        Raw(200, b"<html>"),
        Raw(200, b"{", {"Content-Length": 99, "Connection": "close"}),
        Raw(502, b"<html>Bad Gateway"),
        error(408, "Timeout"),
        error(429, "Rate limit"),
        error(402, "Credit is being added", {"Retry-After": "0"}),
    ],
)
async def test_a_passing_fault_is_tried_again(passing):
    async with scripted([passing, "Hi"]) as s:
        assert (await s.ask()).text == "Hi"


async def test_retries_are_bounded_and_do_not_multiply():
    async with scripted([error(503, "Overloaded")]) as s:
        with pytest.raises(Unavailable, match=r"503.*Overloaded"):
            await s.ask()
    assert len(s.requests) == len(endpoint.WAITS) + 1


async def test_one_rate_limit_holds_every_call_back(monkeypatch):
    sleepers = []

    async with scripted([error(429, "Slow down", {"Retry-After": "200"}), "Hi"]) as s:

        async def sleep_until(_):
            sleepers.append(tasks.start_soon(s.ask))
            if len(sleepers) == 3:
                tasks.cancel_scope.cancel()
            await anyio.sleep_forever()

        monkeypatch.setattr(anyio, "sleep_until", sleep_until)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(s.ask)
    assert (len(sleepers), len(s.requests)) == (3, 1)


def test_retry_after_comes_in_three_forms():
    def wait(headers):
        return Fault.of(429, "", headers).retry_after

    assert wait({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert wait({"retry-after": "9"}) == 9
    assert wait({"retry-after": formatdate(2**33, usegmt=True)}) > 10**9
    assert wait({"retry-after": "soon"}) is None


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (error(429, "You exceeded your quota", code="insufficient_quota"), "out of credit"),
        (error(402, "Insufficient credits"), "out of credit"),
        (error(429, "Daily limit", {"Retry-After": "86400"}), "Daily limit"),
        (error(404, "No such model"), "Check the model's name"),
        (Raw(307, b"", {"Location": "/v1/elsewhere"}), "307"),
    ],
)
async def test_a_lasting_fault_stops_every_call_at_once(answer, says):
    async with scripted([answer]) as s:
        for _ in range(2):
            with pytest.raises(Unavailable, match=says):
                await s.ask()
    assert len(s.requests) == 1


async def test_a_wrong_key_is_named_but_not_shown():
    async with scripted(["Hi"], key="made-up-wrong-key") as s:
        with pytest.raises(Unavailable, match=r"Check \$SCRIPTED_KEY") as raised:
            await s.ask()
    assert "made-up-wrong-key" not in str(raised.value)


async def test_a_server_that_never_answers_is_unreachable():
    released = threading.Event()
    async with scripted(lambda _: str(released.wait()), timeout=0.05) as s:
        with pytest.raises(Unavailable, match=r"unreachable.*no reply within"):
            await s.ask()
        released.set()


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (Raw(200, b" " * (endpoint.LARGEST_REPLY + 1)), "larger than 8 MB"),
        (Raw(500, b" " * (endpoint.LARGEST_REPLY + 1)), "larger than 8 MB"),
        (Raw(200, gzip.compress(b" " * 2**24), {"Content-Encoding": "gzip"}), "larger than 8 MB"),
    ],
    ids=["reply", "error", "compressed"],
)
async def test_a_huge_reply_is_refused(answer, says):
    async with scripted([answer]) as s:
        with pytest.raises(Unavailable, match=says):
            await s.ask()


@pytest.mark.parametrize(
    "said",
    [
        Says("Hi", message={"reasoning": "Hmm"}),
        Says("Hi", message={"reasoning_content": "Hmm"}),
        Says("<think>Hmm</think>\n\nHi"),
        Says("Hmm</think>Hi"),
    ],
)
async def test_reasoning_is_kept_out_of_the_text(said):
    async with scripted([said]) as s:
        reply = await s.ask()
    assert (reply.reasoning, reply.message["content"]) == ("Hmm", "Hi")


async def test_reasoning_details_go_back_unaltered():
    details = [{"type": "reasoning.encrypted", "data": "b"}, {"type": "reasoning.text", "index": 0}]
    async with scripted([calls(("read", {}), message={"reasoning_details": details})]) as s:
        await s.ask(HELLO + answered(await s.ask(HELLO, TOOLS)), TOOLS)
    assert s.requests[1].messages[1]["reasoning_details"] == details


@pytest.mark.parametrize(
    ("answer", "window"),
    [
        (error(400, "Too long", code="context_length_exceeded"), 16_000),
        (error(400, "This model's maximum context length is 8192 tokens."), 8192),
        (error(400, "prompt is too long: 12000 tokens > 10000 maximum"), 10_000),
        (Says(body={"error": {"code": "context_length_exceeded"}}), 16_000),
        (error(429, "Request too large for m on tokens per min (TPM): Limit 6000, Req"), 6000),
        (error(400, "Too long", type="exceed_context_size_error", n_ctx=4096), 4096),
        (Says("Hi", body={"usage": {"prompt_tokens": 4096, "completion_tokens": 1}}), 4096),
        (Says("Hi", body={"usage": {"prompt_tokens": 2051, "completion_tokens": 1}}), 2051),
    ],
)
async def test_an_overflow_narrows_the_window_and_is_not_repeated(answer, window):
    async with scripted([answer]) as s:
        for _ in range(2):
            with pytest.raises(Overflow):
                await s.ask(LONG)
        assert s.models.window("fast") == pytest.approx(window * 0.75, rel=0.01)
    assert len(s.requests) == 1


async def test_a_cap_that_overflows_the_window_is_lowered():
    said = "maximum context length is 4096 tokens. However, you requested 8201 tokens"
    async with scripted(lambda r: error(400, said) if r.cap > 4090 else "Hi") as s:
        assert (await s.ask()).text == "Hi"
    assert len(s.requests) == 2


async def test_a_count_that_happens_to_be_a_power_of_two_is_no_overflow():
    usage = {"prompt_tokens": 2048, "completion_tokens": 1}
    async with scripted([Says("Hi", body={"usage": usage})]) as s:
        assert (await s.ask([{"role": "user", "content": "word " * 1900}])).text == "Hi"


async def test_a_model_that_reasons_is_not_given_a_short_cap_again():
    def script(request):
        thought = {"reasoning": "Hmm"}
        return Says("Hi", message=thought) if request.cap > 300 else Says(finish="length")

    async with scripted(script) as s:
        for _ in range(2):
            await s.models.ask(CALL, HELLO, cap=300)
    assert [request.cap for request in s.requests] == [300, 8192, 8192]


async def test_a_complaint_about_one_request_stops_neither_the_run_nor_the_use_of_tools():
    async with scripted([calls(("read", {})), error(400, "tool output was flagged"), "Hi"]) as s:
        history = HELLO + answered(await s.ask(HELLO, TOOLS))
        with pytest.raises(Rejected, match="flagged"):
            await s.ask(history, TOOLS)
        assert ((await s.ask()).text, s.models.protocol("fast")) == ("Hi", "tools")


async def test_openais_own_settings_do_not_reach_another_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "made-up-organization")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "made-up-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer made-up\nX-Gate: made-up")
    async with scripted(["Hi"]) as s:
        await s.ask()
    sent = {name: value for name, value in s.requests[0].headers.items() if "made-up" in value}
    assert sent == {"authorization": f"Bearer {KEY}"}


async def test_a_model_that_only_the_responses_api_has_is_asked_there():
    said = "This model is only supported in v1/responses and not in v1/chat/completions."
    async with scripted([error(404, said), "Hi"]) as s:
        assert (await s.ask()).text == "Hi"
    assert s.requests[1].path == "/v1/responses"


async def test_the_phase_of_a_response_goes_back_with_it():
    said = {"type": "message", "phase": "commentary", "content": [{"text": "First I read."}]}
    async with scripted([Says(body={"output": [said]})], api="responses") as s:
        await s.ask([*HELLO, (await s.ask()).message, *HELLO])
    assert s.requests[1].messages[1]["phase"] == "commentary"


async def test_reasoning_content_and_a_calls_signature_go_back():
    signed = {"google": {"thought_signature": "abc"}}
    call = {"id": "a", "function": {"name": "read", "arguments": "{}"}, "extra_content": signed}
    async with scripted([Says(message={"tool_calls": [call], "reasoning_content": "Hmm"})]) as s:
        await s.ask(HELLO + answered(await s.ask(HELLO, TOOLS)), TOOLS)
    back = s.requests[1].messages[1]
    assert (back["reasoning_content"], back["tool_calls"][0]["extra_content"]) == ("Hmm", signed)


async def test_an_empty_reply_does_not_go_back_empty():
    async with scripted([Says(None)]) as s:
        assert (await s.ask()).message["content"].strip()


@pytest.mark.parametrize(
    "filtered",
    [
        Says("Half", finish="content_filter"),
        Says(body={"choices": None, "incomplete_details": {"reason": "content_filter"}}),
        Says(body={"output": [], "error": {"code": "invalid_prompt", "message": "No."}}),
        error(403, "Your chosen model requires moderation and your input was flagged"),
    ],
)
async def test_a_content_filter_rejects_one_request_and_is_not_asked_again(filtered):
    async with scripted([filtered, "Hi"]) as s:
        with pytest.raises(Rejected, match=r"answered 40[03]"):
            await s.ask()
        assert (await s.ask()).text == "Hi"
    assert len(s.requests) == 2


async def test_a_call_that_the_server_could_not_parse_is_no_refusal_of_tools():
    async with scripted(
        [error(400, "Failed to call a function.", code="tool_use_failed"), "Hi"]
    ) as s:
        assert ((await s.ask(HELLO, TOOLS)).text, s.models.protocol("fast")) == ("Hi", "tools")


async def test_a_refusal_of_tools_is_forgotten_in_time():
    async with scripted([error(400, "m does not support tools")]) as s:
        with pytest.raises(NoTools):
            await s.ask(HELLO, TOOLS)
        [kept] = (state_home() / "protocols").iterdir()
        os.utime(kept, (0, 0))
        assert s.models.protocol("fast") == "tools"


@pytest.mark.parametrize("past", ["0", formatdate(0, usegmt=True)])
async def test_a_wait_that_is_already_over_still_backs_off(monkeypatch, past):
    monkeypatch.setattr(endpoint, "WAITS", (1000,))
    async with scripted([error(429, "Slow down", {"Retry-After": past}), "Hi"]) as s:

        async def sleep_until(_):
            scope.cancel()
            await anyio.sleep_forever()

        monkeypatch.setattr(anyio, "sleep_until", sleep_until)
        with anyio.CancelScope() as scope:
            await s.ask()
    assert len(s.requests) == 1


async def test_ollama_is_asked_for_its_window_so_that_a_small_loss_is_noticed():
    usage = {"prompt_tokens": 12_288, "completion_tokens": 1}
    async with scripted(
        [Says("Hi", body={"system_fingerprint": "fp_ollama", "usage": usage})]
    ) as s:
        s.server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 12_288}]}
        with pytest.raises(Overflow, match="12,288"):
            await s.ask(LONG)
        assert (await s.ask()).text == "Hi"


async def test_an_ollama_that_does_not_tell_its_window_still_answers():
    async with scripted([Says("Hi", body={"system_fingerprint": "fp_ollama"})]) as s:
        assert (await s.ask(LONG)).text == "Hi"
