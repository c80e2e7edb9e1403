SHIPPED_VERSION = "30.1"  # the source of the shipped codes and titles


def attribution(version: str) -> str:
    """The credit that O*NET's licence asks for wherever its data is shown."""
    database = f"O*NET {version} Database" if version else "O*NET Database"
    return (
        f"This product includes information from the {database} by the U.S. Department of Labor, "
        "Employment and Training Administration (USDOL/ETA). Used under the CC BY 4.0 license. "
        "O*NET® is a trademark of USDOL/ETA. Fivegate has modified all or some of this "
        "information. USDOL/ETA has not approved, endorsed, or tested these modifications."
    )
