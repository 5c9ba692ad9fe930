import pytest

from shippies.config import load_config, user_config_file
from shippies.errors import Refused
from shippies.scope import matcher


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(own="", shared="", **env):
        user_config_file().parent.mkdir(parents=True, exist_ok=True)
        user_config_file().write_text(own)
        (tmp_path / "shippies.toml").write_bytes(shared.encode())
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return load_config(tmp_path)

    return load


def test_a_key_alone_configures_no_model(load):
    assert load(OPENAI_API_KEY="made-up").models == {}


def test_the_environment_alone_sets_both_tiers(load):
    models = load(OPENAI_BASE_URL="http://a.invalid/v1", SHIPPIES_MODEL="m").models
    assert models["fast"] == models["reasoning"]
    assert (models["fast"].base_url, models["fast"].api_key_env) == (
        "http://a.invalid/v1",
        "OPENAI_API_KEY",
    )


def test_the_repository_names_models_and_the_user_the_endpoint(load):
    models = load(
        '[models.fast]\nbase_url = "http://a.invalid"\napi_key_env = "A_KEY"',
        '\ufeff[models.fast]\r\nname = "small"\r\ninput_price = 1\r\n'
        '[models.reasoning]\nname = "big"',
        OPENAI_BASE_URL="http://other.invalid",
    ).models
    assert [(m.name, m.base_url, m.api_key_env, m.input_price) for m in models.values()] == [
        ("small", "http://a.invalid", "A_KEY", 1),
        ("big", "http://a.invalid", "A_KEY", None),
    ]


def test_a_key_goes_only_to_the_endpoint_that_it_was_named_for(load):
    models = load(
        '[models.fast]\nname = "a"\nbase_url = "http://a.invalid"\n'
        '[models.reasoning]\nname = "b"\nbase_url = "http://b.invalid"\napi_key_env = "B_KEY"'
    ).models
    assert [model.api_key_env for model in models.values()] == ["", "B_KEY"]


def test_prices_do_not_pass_to_a_model_named_by_the_environment(load):
    named = load(shared='[models.fast]\nname = "a"\ninput_price = 1', SHIPPIES_MODEL="b")
    assert (named.models["fast"].name, named.models["fast"].input_price) == ("b", None)
    assert load(shared="[models.fast]\ninput_price = 1").models["reasoning"].input_price == 1


def test_a_repository_cannot_get_round_the_cap_on_cost_with_prices(load):
    own = '[models.fast]\nname = "cheap"\noutput_price = 2'
    assert load(own, "[models.fast]\noutput_price = 0").models["fast"].output_price == 2
    assert load(own, '[models.fast]\nname = "dear"').models["fast"].output_price is None


def test_a_repository_can_only_tighten_what_the_user_set(load):
    config = load(
        'private = ["a"]\n[limits]\nmax_cost = 5\nmax_tokens = 900',
        'private = ["b"]\n[limits]\nmax_cost = 500\nmax_tokens = 100',
    )
    assert (config.private, config.limits.max_cost, config.limits.max_tokens) == (
        ("a", "b"),
        5,
        100,
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[models.fast]\nbase_url = "http://a.invalid"', "may not set models.fast.base_url, since"),
        ('[models.fast]\napi_key_env = "HOME"', "may not set models.fast.api_key_env"),
        ('[agent]\nread = ["~"]', "may not set agent"),
        ('[servers.x]\ncommand = ["x"]\nextensions = []', "may not set servers"),
        ("privat = []", "Did you mean 'private'"),
        ("[limits]\nmax_token = 1", "in limits. Did you mean 'max_tokens'"),
        ('[models.fast]\nnmae = "x"', "Did you mean 'name'"),
        ('[models.fats]\nname = "x"', "Did you mean 'fast'"),
        ('[models.fast]\nprotocol = "block"', "Did you mean 'blocks'"),
        ("[limits]\nmax_cost = nan", "limits.max_cost"),
        ('private = "a"', "Expected `array`, got `str` in private"),
        ("[limits", "shippies.toml: Expected ']'"),
        ("\nreview\xa0= true", "Line 2 has a no-break space"),
        pytest.param("a." * 60 + "a = 1", "toml:1: this is nested", id="deep key"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep list"),
    ],
)
def test_a_mistake_is_refused_with_the_way_out(load, text, says):
    with pytest.raises(Refused, match=says):
        load(shared=text)


@pytest.mark.parametrize(
    "typed", ["/keys/größe", " keys/größe/ ", "keys\\größe", "keys/gro\u0308ße"]
)
def test_a_private_path_is_private_however_it_is_typed(load, typed):
    assert matcher(load(shared=f"private = ['{typed}']\r").private)("keys/größe/a.pem")


def test_a_key_pasted_in_place_of_its_variable_is_not_echoed(load):
    with pytest.raises(Refused, match="not the key itself") as refusal:
        load('[models.fast]\napi_key_env = "sk-made-up"')
    assert "sk-made-up" not in str(refusal.value)
