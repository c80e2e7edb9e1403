"""An OpenID Connect provider on loopback, at which whoever `claims` describes is signed in."""

import base64
import hashlib
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "sample-client", "sample-secret"


class Provider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issuer = self.url
        self.key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.claims, self.grants, self.audience, self.broken = {}, {}, CLIENT, False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if provider.broken:
            self.answer({}, 503)
        elif url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), uuid.uuid4().hex
            provider.grants[code] = asked
            back = urlencode({"code": code, "state": asked["state"]})
            self.answer({}, 302, Location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/userinfo":
            self.answer(provider.claims)
        elif url.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self.answer({"keys": [key | {"kid": "1", "alg": "RS256"}]})
        else:
            paths = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            endpoints = {f"{name}_endpoint": f"{provider.url}/{to}" for name, to in paths.items()}
            self.answer(endpoints | {"issuer": provider.issuer, "jwks_uri": f"{provider.url}/keys"})

    def do_POST(self):
        provider, now = self.server, int(time.time())
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.grants.pop(sent["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        if (sent["client_secret"], proof.decode().rstrip("=")) != (SECRET, asked["code_challenge"]):
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.issuer, "aud": provider.audience, "iat": now, "exp": now + 600}
        claims |= {"nonce": asked["nonce"]} if "nonce" in asked else {}
        token = jwt.encode(claims | provider.claims, provider.key, "RS256", {"kid": "1"})
        return self.answer({"access_token": "sample", "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
