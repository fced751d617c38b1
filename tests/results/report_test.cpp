// What tune report writes.
#include <fmt/core.h>

#include "base/text.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {
namespace {

void store_hostile_nights(const Sandbox& sandbox) {
  for (int day = 1; day <= 8; ++day) {
    for (const std::int64_t n : {100, 1000}) {
      for (const char* machine : {"a", "b"})
        store(sandbox, fmt::format("runs/{}{}-{}.jsonl", machine, n, day),
              hostile_run({machine, (day < 5 ? 1 : 1.3) * (n == 100 ? 10 : 9), n, day}));
    }
  }
}

}  // namespace

TEST_CASE("a report says that a run had uncommitted changes") {
  const Sandbox sandbox;
  Run run = invent({});
  run.header.commit = std::string(40, 'a') + "-dirty";
  store(sandbox, "r/1.jsonl", run);
  CHECK_CONTAINS(sandbox.tune({"report", "r", "--rows", "commit"}).out, "aaaaaaaaaaaa-dirty");
  CHECK_CONTAINS(sandbox.tune({"report", "r", "--format", "html"}).out, "commit aaaaaaaaaaaa-dirty");
}

TEST_CASE("rows, columns, filters and the reference can be chosen") {
  const Sandbox sandbox;
  store(sandbox, "r/1.jsonl", invent({}));
  store(sandbox, "r/2.jsonl", invent({.time_ms = 5, .n = 2000}));
  store(sandbox, "r/3.jsonl", invent({.machine = "small, 8 GiB", .time_ms = 4, .day = 5}));
  const auto report = [&](const Words& more) { return sandbox.tune(Words{"report", "r"} + more).out; };
  const std::string across = report({"--format", "markdown", "--against", "rig"});
  for (const char* part :
       {"| plugin | problem | rig | small, 8 GiB |", "4.00 ms, 4.00x", "| not measured |", "95% interval"})
    CHECK_CONTAINS(across, part);
  // The machines differ, so they become rows although nobody asked.
  CHECK_CONTAINS(report({"--format", "md", "--rows", "plugin", "--columns", "n"}),
                 "| plugin | machine | 100 | 2000 |");
  CHECK_CONTAINS(report({"--format", "csv", "--value", "memory", "--where", "n=2e3"}),
                 "plugin,problem,rig peak_bytes,note\ndemo,n=2000,268435456,");
  CHECK_CONTAINS(report({"--against", "default", "--where", "machine=small, 8 GiB"}), "4.00 ms, 0.500x");
  CHECK_CONTAINS(report({"--since", "2026-03-02"}), "1 run of");
  CHECK_CONTAINS(sandbox.refusal({"report", "r", "--where", "machine=big"}), "rig | small");
  CHECK_CONTAINS(sandbox.refusal({"report", "r", "--rows", "plugn"}), "did you mean 'plugin'");
  CHECK_CONTAINS(sandbox.refusal({"report", "r", "--format", "csv", "--out", "r/1.jsonl"}),
                 "never overwritten");
}

TEST_CASE("the table of costs says what is not measured, and what fails") {
  const Sandbox sandbox;
  Run other = invent({.machine = "other"});
  other.trials.record({tiled(128), Status::ok, Verified::final, "", 0.5});
  other.trials.record({tiled(64), Status::out_of_memory, {}, "too large"});
  other.summary->best = tiled(128);
  store(sandbox, "r/1.jsonl", invent({}));
  store(sandbox, "r/2.jsonl", other);
  const std::string table = sandbox.tune({"report", "r", "--format", "markdown", "--table", "costs"}).out;
  CHECK_CONTAINS(table, "| other | 1.00x | not measured | unknown |");
  CHECK_CONTAINS(table, "| rig | **out_of_memory** | 1.00x | fails |");
  CHECK_CONTAINS(table, "| best worst case | 4.00x | 2.00x | 4.00x | cuda/tiled block=32");
}

TEST_CASE("a machine without a GPU does not hide the best worst case of the GPUs") {
  const Sandbox sandbox;
  Run host = invent({.machine = "host"});
  const Configuration loop{.backend = "cpu", .variant = "loop"};
  host.header.gpu.reset();
  host.trials = {};
  host.trials.record({loop, Status::ok, Verified::final, "", 9});
  host.summary->best = loop;
  store(sandbox, "r/1.jsonl", invent({}));
  store(sandbox, "r/2.jsonl", invent({.machine = "other"}));
  store(sandbox, "r/3.jsonl", host);
  host.header.machine = host.header.cpu.name = "laptop";
  host.header.id = "another";
  store(sandbox, "r/4.jsonl", host);
  const std::string table = sandbox.tune({"report", "r", "--format", "markdown", "--table", "costs"}).out;
  CHECK_CONTAINS(table, "| winner of | on other | on rig | worst |");
  CHECK_CONTAINS(table, "| best worst case | 1.00x | 1.00x | 1.00x |");
  CHECK_CONTAINS(table, "| winner of | on host | on laptop | worst |");
  CHECK_CONTAINS(table, "Cost of each machine's winner");
  CHECK_CONTAINS(table, "Cost of each CPU's winner");
}

TEST_CASE("redaction leaves no host, user or folder") {
  const Sandbox sandbox;
  Run run = invent({.machine = "node17-gpu0"});
  run.header.host = "node17.lab.example";
  run.header.gpu->name = "H100";
  run.header.plugin_path = "/home/jdoe/secret/demo.so";
  run.header.problem["input"] = "/data/secret project/scene";
  run.header.changed_settings = run.header.path_settings = {"input"};
  run.header.build = {"GNU", "-O3 -I/opt/secret/include"};
  run.header.tags["note"] = "by jdoe on node17";
  run.trials.record(
      {tiled(8), Status::crashed, {}, "cannot read /data/secret project/scene/a.png in cuda/tiled"});
  store(sandbox, "a.jsonl", run);
  CHECK_CONTAINS(sandbox.tune({"report", "a.jsonl", "--format", "html", "--redact=false"}).out, "jdoe");
  sandbox.tune({"baseline", "accept", "a.jsonl", "--to", "public", "--redact"});
  for (const std::string& text : {sandbox.tune({"report", "a.jsonl", "--format", "html", "--redact"}).out,
                                  sandbox.shell("ls public; cat public/*")}) {
    for (const char* secret : {"node17", "lab.example", "jdoe", "secret", "project", "GPU-1234"})
      CHECK(text.find(secret) == std::string::npos);
    for (const char* kept : {"host1-gpu0", "scene", "cannot read a.png in cuda/tiled"})
      CHECK_CONTAINS(text, kept);
  }
}

TEST_CASE("users' text stays text in Markdown and CSV") {
  const Sandbox sandbox;
  store_hostile_nights(sandbox);
  CHECK_CONTAINS(
      sandbox.tune({"report", "runs", "--format", "markdown"}).out,
      R"(| \=&lt;img src=x>\&"q" 'a' \$(touch pwned) \`id\` \|\*b\* \[l\](u) \\input{x} 5% \#\_\~^ é 中 |)");
  const std::string csv = sandbox.tune({"report", "runs", "--format", "csv"}).out;
  CHECK_CONTAINS(csv, "\n\"'=<img src=x>&\"\"q\"\" 'a'");
  CHECK(csv.find("\"=") == std::string::npos);
}

TEST_CASE("LaTeX compiles whatever the names hold") {
  SKIP_UNLESS(has_program("pdflatex"), "pdflatex is not installed");
  const Sandbox sandbox;
  store_hostile_nights(sandbox);
  sandbox.tune({"report", "runs", "--out", "tables.tex"});
  sandbox.write(
      "paper.tex",
      R"(\documentclass{article}\usepackage{graphicx}\begin{document}\input{tables}\end{document})");
  CHECK_CONTAINS(sandbox.shell("pdflatex -halt-on-error -interaction=nonstopmode paper.tex"),
                 "Output written on paper.pdf");
}

TEST_CASE("in a browser, the page has its charts, sorts, fits a phone and follows the dark mode") {
  SKIP_UNLESS(has_program("chromium"), "chromium is not installed");
  const Sandbox sandbox;
  store_hostile_nights(sandbox);
  REQUIRE(sandbox.tune({"report", "runs", "--out", "report.html"}).status == 0);
  sandbox.write("probe.html", R"html(<iframe src="report.html" width="360" onload="
    const page = this.contentDocument, table = page.querySelector('#winners table');
    for (const section of page.querySelectorAll('details')) section.open = true;
    const sorted = () => { table.tHead.rows[0].cells[2].querySelector('button').click(); return table.tBodies[0].rows[0].cells[2].firstChild.data; };
    document.title = ['first ' + sorted(), 'last ' + sorted(), 'overflow ' + (page.documentElement.scrollWidth > 360),
      'foreign ' + page.querySelectorAll('img, [src], link, body script:not(:last-child)').length,
      getComputedStyle(page.body).backgroundColor, page.querySelector('details .sortable tbody tr').cells[0].textContent,
      ...Array.from(page.querySelectorAll('figcaption, #history .note'), (node) => node.textContent)].join(';')"></iframe>)html");
  const std::string light = probe_in_browser(sandbox);
  for (const char* part :
       {"first 11.7 ms", "last 13.0 ms", "overflow false", "foreign 0", "rgb(255, 255, 255)",
        "wrong faster than the winner", "Progress of the search", "Time against memory", "Effect of block",
        "Launch geometry", "2026-03-05: +30%; commit"})
    CHECK_CONTAINS(light, part);
  CHECK_CONTAINS(probe_in_browser(sandbox, "--blink-settings=preferredColorScheme=0"), "rgb(18, 22, 27)");
  CHECK_CONTAINS(sandbox.read("report.html"), "id=\"crossovers\"");
}

}  // namespace tune::test
