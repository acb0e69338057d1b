"""Functions and lines, however a program was compiled, linked and stripped."""
import json
import re

from building import PROGRAMS, Built, functions, stacks
from harness import FIXTURES

# Ways to build the programs.
BUILDS = json.loads((FIXTURES / "version1_names.json").read_bytes())


def marked_lines(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    return {(match[1], source, number) for number, line in enumerate(lines, 1)
            if (match := re.search(r"; // (.*)", line))}


def first_frames(report):
    return {(frame["function"], frame["file"], frame["line"])
            for frame in (stack["made_at"][0] for stack in stacks(report))}


class Names(Built):
    def separate_debug_file(self, path="app.debug"):
        self.tool("objcopy", "--only-keep-debug", "app", path)
        self.tool("strip", "app")
        self.tool("objcopy", f"--add-gnu-debuglink={path}", "app")

    def test_names_are_right_and_each_finding_has_one_function(self):
        for build in BUILDS:
            with self.subTest(build["command"], source=build["source"]):
                self.build(build["source"], build["command"])
                if build["debug_link"]:
                    self.separate_debug_file()
                report = self.json_of()
                self.assertEqual(first_frames(report), marked_lines(build["source"]))
                for finding in report["findings"]:
                    self.assertEqual({functions(stack)[0] for stack in finding["stacks"]},
                                     {finding["signature"].split("@", 1)[1]})

    def test_a_glob_matches_the_name_with_its_classes(self):
        self.build("names.cpp", "g++ -g")
        for line, count in (("outstanding:T@make", 0), ("outstanding:T@*::make", 2),
                            ("outstanding:T@Reader::*", 1),
                            ("outstanding frame=app::Cache::*:*", 2)):
            self.write("known", line)
            found = stacks(self.json_of(options="suppressions=known"))
            self.assertEqual(sum(stack["suppressed"] for stack in found), count, line)

    def test_without_debug_information_symbols_are_demangled(self):
        self.build("names.cpp", "g++ -Wl,--no-as-needed")
        self.assertLessEqual({"app::net::open", "(anonymous namespace)::hidden", "Reader::make"},
                             {name for name, _, _ in first_frames(self.json_of())})

    def test_with_no_symbols_the_offsets_serve_addr2line(self):
        for flags in "-pie", "-no-pie":
            self.build("discarded.c", f"gcc -g {flags}", "whole")
            self.tool("strip", "whole", "-o", "app")
            offsets = set(re.findall(r"made in \?, app\+(0x\w+)", self.text_of()))
            named = self.tool("addr2line", "-fie", "whole", *offsets).split()
            self.assertLessEqual({"serve", "serve_plainly"}, set(named))

    def test_a_stack_with_no_symbols_can_be_suppressed_alone(self):
        self.build("discarded.c", "gcc -s")
        self.write("known", stacks(self.json_of())[0]["suppression"])
        self.assertEqual([stack["suppressed"] for stack in
                          stacks(self.json_of(options="suppressions=known"))], [True, False])

    def test_a_debug_link_is_followed_only_to_the_same_build(self):
        (self.here / ".debug").mkdir()
        for flags in "-Wl,--build-id", "-Wl,--build-id=none":
            self.build("discarded.c", f"gcc -g {flags}")
            self.separate_debug_file(".debug/app.debug")
            self.assertEqual(first_frames(self.json_of()), marked_lines("discarded.c"))
            self.build("callers.c", f"gcc -g {flags}", ".debug/app.debug")
            self.assertEqual(first_frames(self.json_of()), {("?", "app", 0)})

    def test_split_dwarf_whose_other_half_is_gone_gives_the_symbols(self):
        self.build("discarded.c", "gcc -g -O2 -gsplit-dwarf")
        for path in self.here.glob("*.dwo"):
            path.unlink()
        self.assertEqual(first_frames(self.json_of()),
                         {("serve", "app", 0), ("serve_plainly", "app", 0)})

    def test_every_one_of_many_sites_is_named(self):
        names = [f"f{i}" for i in range(2000)]
        self.write("sites.c", "#include <arcrt.h>\nstatic const arc_type type = {\"T\", 16};\n"
                   + "".join(f"void {name}(void) {{ (arc_alloc)(&type, 16); }}\n" for name in names)
                   + "int main(void) {" + "".join(f"{name}();" for name in names) + "}")
        self.build(str(self.here / "sites.c"))
        self.assertEqual(first_frames(self.json_of()),
                         {(name, "sites.c", line) for line, name in enumerate(names, 3)})


class Unloaded(Built):
    def build_plugins(self, flags=""):
        self.build("plugin_host.c")
        for name in "first", "other":
            self.build("plugin_guest.c", f"gcc -g -shared -fPIC -DNAME={name} {flags}",
                       f"{name}.so")

    def test_code_keeps_its_name_when_other_code_takes_its_place(self):
        for flags in "-Wl,--build-id", "-Wl,--build-id=none":
            self.build_plugins(flags)
            libraries = "./first.so", "./other.so", "./first.so"
            result = self.launch("./app", *libraries, ARC_OPTIONS="format=json")
            self.assertEqual(len(set(result.stdout.split())), 1, "they must share an address")
            self.assertEqual([(functions(stack), stack["instances"])
                              for stack in stacks(json.loads(result.stderr))],
                             [(["first", "main"], 2), (["other", "main"], 1)])

    def test_a_file_that_was_replaced_lends_no_name(self):
        self.build_plugins()
        self.write("swap.c", "#include <stdio.h>\n__attribute__((destructor)) static void swap"
                   "(void) { rename(\"other.so\", \"swapped.so\"); }")
        self.build("plugin_guest.c", "gcc -g -shared -fPIC -DNAME=first swap.c", "swapped.so")
        self.assertRegex(self.text_of("./swapped.so"), r"made in \?, swapped.so\+0x")
