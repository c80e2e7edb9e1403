from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions

from experts.models import ApiToken, User


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = User.objects.filter(is_active=True, tokens__hash=ApiToken.hash_of(key)).first()
        if user is None:
            raise exceptions.AuthenticationFailed("This token is unknown, or was revoked.")
        return user, None


class BearerScheme(TokenScheme):
    target_class = "experts.bearer_tokens.BearerAuthentication"
    priority = 0
