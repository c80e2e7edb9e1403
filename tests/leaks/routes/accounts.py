from portal.sign_in import ACCOUNT_PAGES
from tests.leaks.world import call

SECOND_FACTOR = (
    "index authenticate reauthenticate activate_totp deactivate_totp view_recovery_codes "
    "generate_recovery_codes download_recovery_codes"
)


def routes(world):
    return {
        **{f"account_{name}": call() for name in ACCOUNT_PAGES},
        **{f"mfa_{name}": call() for name in SECOND_FACTOR.split()},
        "account_reset_password_from_key": call("1", "key"),
        "socialaccount_login_cancelled": call(),
        "openid_connect_login": call("sso"),
        "openid_connect_callback": call("sso"),
    }
