import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.secrets import Secrets
from shippies.secrets.finding import in_file, in_variables

VALUE = "made-up-7c41d9e2"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", f"DB_PASSWORD={VALUE}"),
        (".env.local", f"\ufeffexport API_TOKEN = '{VALUE}'  # live\r\n"),
        ("svc/prod.env", f"A=1\r\nSTRIPE_KEY={VALUE} # live\r\n"),
        (".env", f"DATABASE_URL=postgres://me:{VALUE}@db/shop"),
        (".env", f"HOOK=https://example.invalid/x?a=1&token={VALUE}&b=2"),
        (".env", f"DB=Server=db;Password={VALUE};Pooling=true"),
        (".env", f"STRIPE={VALUE}"),
        ("local/creds.txt", f"githubtoken: {VALUE}"),
        ("local/creds.json", f'{{"user":"me","clientSecret":"{VALUE}"}}'),
        ("conf/app.yaml", f"db:\n  password: {VALUE}\n"),
        ("local_settings.py", f'SECRET_KEY = "{VALUE}"\n'),
        (".npmrc", f"//example.invalid/:_authToken={VALUE}\n"),
        (".netrc", f"machine example.invalid login me password {VALUE}\n"),
        ("secrets/db", f"{VALUE}\n"),
        ("api_token.txt", f"{VALUE}\n"),
    ],
)
def test_a_secret_in_an_ignored_file_is_masked(make_repo, name, text):
    root = make_repo({".gitignore": f"/{name.split('/')[0]}\n", name: text})

    assert Secrets.of(root).mask(f"got ('{VALUE}',)") == "got ('[masked]',)"


def test_a_secret_in_an_env_file_that_is_not_yet_ignored_is_masked(make_repo):
    root = make_repo({})
    (root / ".env").write_text(f"DB_PASSWORD={VALUE}")

    assert Secrets.of(root).mask(VALUE) == "[masked]"


def test_a_committed_value_is_no_secret(make_repo):
    root = make_repo({".env.example": f"DB_PASSWORD={VALUE}"})

    assert Secrets.of(root).mask(VALUE) == VALUE


def test_variables_count_by_their_name_their_shape_or_the_config(make_repo, monkeypatch):
    variables = {"DEPLOY_TOKEN": VALUE, "X": "ghp_" + "a1" * 18, "OWN": "made-up-55ab"}
    variables |= {"PGPASSWORD": "hunter2", "CACHE": "redis://:p%40ss-w0rd@db"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    masked = Secrets.of(make_repo({}), ["OWN"]).mask(" ".join([*variables.values(), "p@ss-w0rd"]))

    assert masked == "[masked] [masked] [masked] [masked] redis://:[masked]@db [masked]"


def test_ordinary_values_are_left_alone():
    variables = {
        "PWD": "/srv/my-shop",
        "DB_PASSWORD": "postgres",
        "DATABASE_URL": "postgres://postgres:postgres@db/shop",
        "TOKEN_TTL": "86400000",
        "USE_AUTH": "true",
        "GIT_AUTHOR_EMAIL": "me@example.invalid",
        "SSH_AUTH_SOCK": "/run/agent.7",
        "KEYBOARD": "us-intl",
        "SECRET_NAME": "shop-prod",
        "MAX_TOKENS": "10000000",
    }

    assert list(in_variables(variables)) == []
    assert list(in_file("dist/en.json", '{"password": "Enter it here", "key": "user-id"}')) == []
    assert list(in_file(".env", "REGION=eu-central-1-prod2\nMODEL=llama3-70b-8k-chat")) == []
    assert list(in_file("local_settings.py", "SECRET_KEY = os.environ.get('X')")) == []


def test_each_line_of_a_private_key_is_masked():
    lines = ["bWFkZSB1cCBmb3IgYSB0ZXN0", "bm90IGEga2V5IGF0IGFsbCEh"]
    text = "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])

    assert list(in_file("a.pem", text)) == lines


def test_the_ends_of_a_shortened_secret_are_masked():
    assert (
        Secrets(frozenset({VALUE * 3})).mask("'made-up-7c...-7c41d9e2'") == "'[masked]...[masked]'"
    )


def test_a_short_secret_is_not_found_inside_a_word():
    assert Secrets(frozenset({"abc123"})).mask("abc123 fabc1234") == "[masked] fabc1234"


@given(st.text("ab1-\\/ é", min_size=8), st.text("xy \n"), st.text("xy \n"))
def test_no_spelling_of_a_secret_survives(secret, before, after):
    secrets = Secrets(frozenset({secret}))

    assert secret not in secrets.mask(before + secret + after)
    assert secrets.mask(repr(secret)) == "'[masked]'"
