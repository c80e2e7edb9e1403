"""What an expert does in the editor, for browser tests."""

from playwright.sync_api import expect

from tests.factories import ACCOUNTANTS, ACCOUNTING


def step(page, name):
    page.get_by_role("navigation", name="Steps").get_by_role("link", name=name).click()
    expect(page.locator("[aria-label=Steps] [aria-current]")).to_contain_text(name)
    page.wait_for_load_state()


def write(page, parts):
    """On the first step. `parts` maps labels, such as "Description", to text."""
    for label, text in parts.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Save and continue").click()
    page.wait_for_url("**/edit/files/")


def add_file(page, kind, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(f"Choose {kind} files").set_input_files(file)
    expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()


def give_details(page, subfield=ACCOUNTING, occupation=ACCOUNTANTS):
    step(page, "Field and rights")
    page.locator("select[name=subfield]").select_option(subfield)
    page.locator(f"input[name=occupations][value='{occupation}']").check()
    page.get_by_label("It is my own work").check()
    page.get_by_label("no personal data").check()
    page.get_by_role("button", name="Save and continue").click()
    page.wait_for_url("**/edit/submit/")
