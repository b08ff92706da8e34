"""The manual's examples run, and print what it shows. The billing tests run the billing pages."""

import re
import subprocess

import pytest


def transcript(page):
    """Each command of the page's console blocks, with the lines shown below it."""
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = example.rstrip("\n").split("\n")
            yield command, shown


def pattern_of(shown):
    """Three dots stand for anything."""
    return ".*".join(re.escape(part.strip("\n")) for part in "\n".join(shown).split("..."))


@pytest.mark.parametrize("pages", [["README.md"], ["docs/reconcile.md", "docs/figures.md",
                                                   "docs/jobs.md", "docs/slurm.md",
                                                   "docs/slurm-exports.md"]])
def test_examples_print_what_is_shown(site, repo_root, build_dir, pages):
    (site.folder / "examples").symlink_to(repo_root / "examples")
    environment = {**site.environment, "PATH": f"{build_dir}:/usr/bin:/bin"}
    examples = [example for page in pages for example in transcript(repo_root / page)]
    assert len(examples) > 3
    for command, shown in examples:
        result = subprocess.run(command, shell=True, cwd=site.folder, env=environment, text=True,
                                capture_output=True)
        assert result.returncode == 0, (command, result.stderr)
        if shown:
            assert re.fullmatch(pattern_of(shown), result.stdout.rstrip("\n"), re.DOTALL), command


def test_every_option_that_the_manual_names_exists(site, repo_root):
    listed = subprocess.run([site.program, "help"], capture_output=True, text=True).stdout
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", listed, re.MULTILINE)
    names = "|".join(sorted(commands, key=len, reverse=True))
    manual = "".join(page.read_text() for page in [repo_root / "README.md",
                                                   *repo_root.glob("docs/*.md")])
    uses = re.findall(rf"jobmeter ({names})\b([^`|;#\n]*)", manual)
    assert len(uses) > 40
    for command, rest in uses:
        known = subprocess.run([site.program, *command.split(), "--help"], capture_output=True,
                               text=True).stdout
        for option in re.findall(r" (--[a-z-]+)", rest):
            assert f"  {option} " in known, (command, option)


def test_links_between_pages_lead_somewhere(repo_root):
    for page in [*repo_root.glob("*.md"), *repo_root.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                                  for heading in headings], (page.name, file, anchor)


def test_help_lists_each_command_once_under_a_task(site):
    listed = subprocess.run([site.program, "help"], capture_output=True, text=True).stdout
    tasks = {task: re.findall(r"(?m)^  (\S+(?: \S+)?)  ", rows)
             for task, rows in re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", listed)}
    assert {"invoice", "waive"} < set(tasks["Bill a month"])
    commands = sum(tasks.values(), [])
    assert len(commands) == len(set(commands)) == listed.count("\n  ")
    assert max(map(len, tasks.values())) <= 12
