"""What a scripted editor writes for a FastAPI service with JWT auth."""

PYPROJECT = """\
[project]
name = "auth"
version = "0.1.0"
dependencies = ["fastapi"]

[project.optional-dependencies]
test = ["pytest", "httpx"]
"""
TESTS = """\
from fastapi.testclient import TestClient

from auth import create_app

client = TestClient(create_app("k" * 32, {"ada": "lovelace"}))


def log_in(password):
    return client.post("/token", json={"name": "ada", "password": password})


def whoami(token):
    return client.get("/me", headers={"Authorization": f"Bearer {token}"})


def test_a_token_names_its_user():
    assert whoami(log_in("lovelace").json()["token"]).json() == {"name": "ada"}


def test_a_wrong_password_is_refused():
    assert log_in("babbage").status_code == 401


def test_a_forged_token_is_refused():
    assert whoami("a.b.c").status_code == 401
"""
CODE = """\
import hmac
import time

import jwt
from fastapi import Body, Depends, FastAPI, HTTPException
from fastapi.security import HTTPBearer


def create_app(key, passwords):
    app = FastAPI()

    @app.post("/token")
    def token(name: str = Body(), password: str = Body()):
        if name not in passwords or not hmac.compare_digest(passwords[name], password):
            raise HTTPException(401)
        return {"token": jwt.encode({"sub": name, "exp": time.time() + 900}, key, "HS256")}

    @app.get("/me")
    def me(bearer=Depends(HTTPBearer())):
        try:
            return {"name": jwt.decode(bearer.credentials, key, ["HS256"])["sub"]}
        except jwt.InvalidTokenError:
            raise HTTPException(401) from None

    return app
"""
