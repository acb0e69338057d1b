"""arc_diag_snapshot, and the snapshots of Release."""
import errno
import json
import os
import stat

from harness import ARC_LEAKS, SCENARIOS, Case, signatures

PROFILES = ("release", "debug")


def holders(report):
    return {(group["holder"], group["type"]) for group in report["usage"]["groups"]}


class Whole(Case):
    def save(self, profile, scene, number=0, path="snap"):
        return self.launch(str(SCENARIOS / f"heaps_{profile}"), scene, path, str(number))

    def load(self, name="snap"):
        result = self.launch(ARC_LEAKS, "--read", name, "--format", "json")
        return json.loads(result.stdout)

    def take(self, profile, scene, number=0):
        result = self.save(profile, scene, number)
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.load()

    def test_the_profiles_agree_on_random_graphs(self):
        for seed in range(1, 9):
            seen = []
            for profile in PROFILES:
                report = self.take(profile, "graph", seed)
                found = report["findings"]
                cycles = [each for each in found if each["kind"] == "cycle"]
                seen.append((report["objects"], sum(each["lost"] for each in found),
                             sum(each["instances"] for each in cycles), report["unread"]))
            self.assertEqual(seen[0], seen[1], seed)
            self.assertTrue(seen[0][1] and seen[0][2], seen)

    def test_the_process_has_more_resident_memory_than_objects(self):
        for profile in PROFILES:
            usage = self.take(profile, "graph", 1)["usage"]
            self.assertGreater(usage["resident_bytes"], usage["bytes"], profile)

    def test_release_names_every_kind_of_edge(self):
        names = ",".join(",".join(signatures(self.take("release", "graph", seed)))
                         for seed in range(1, 5))
        for field in ("left", "hidden", "pair.value", "items"):
            self.assertIn(f"Node.{field}", names)

    def test_instances_have_their_class_names_and_their_buffers(self):
        for profile in PROFILES:
            for size in 200, 1500, 1 << 20:
                report = self.take(profile, "script", size)
                leaks = {each["signature"]: each for each in report["findings"] if each["leak"]}
                self.assertEqual({name: (each["instances"], each["shared_candidate"])
                                  for name, each in leaks.items()},
                                 {"Point.items": (2, False), "Line.items": (1, True),
                                  "Instance.items": (1, False)}, (profile, size))
                self.assertTrue(size < leaks["Line.items"]["kept_bytes"] < 1.3 * size + 100,
                                leaks["Line.items"])
                self.assertIn("Link", {held for _, held in holders(report)}, (profile, size))

    def test_holders_are_named_and_only_the_ring_through_own_storage_leaks(self):
        for profile in (*PROFILES, "release_static"):
            report = self.take(profile, "places")
            self.assertLessEqual({("kept (global)", "Node"), ("thread-local storage", "Wide"),
                                  ("block (global) → (malloc block)", "Link")},
                                 set(holders(report)))
            self.assertEqual([each["signature"] for each in report["findings"] if each["leak"]],
                             ["Link.next,Link.other"], profile)
            self.assertEqual((report["objects"]["rooted"], report["objects"]["unexamined"]), (2, 2))

    def test_an_unloaded_descriptor_is_not_called_clean_or_lost(self):
        report = self.take("release", "unloaded")
        self.assertIn(("kept (global)", "(unknown type)"), holders(report))
        self.assertTrue(report["unread"])
        self.assertFalse(report["leaks"])

    def test_busy_threads_give_no_false_finding_and_hide_no_real_one(self):
        for profile in PROFILES:
            for scene, count in (("busy", 60 if profile == "release" else 8), ("untraced", 2)):
                self.assertEqual(self.save(profile, scene, count).returncode, 0)
                for index in range(count):
                    report = self.load(f"snap{index}")
                    self.assertEqual(
                        [each["signature"] for each in report["findings"] if each["leak"]],
                        ["Node.left"], (profile, scene, index))

    def midway(self, profile, scene):
        result = self.launch(str(SCENARIOS / f"midway_{profile}"), scene)
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.load()

    def test_what_only_the_runtime_points_to_is_not_lost(self):
        for profile in PROFILES:
            for scene in ("ending_region", "replaced_value", "dying_map", "notices"):
                with self.subTest(profile=profile, scene=scene):
                    report = self.midway(profile, scene)
                    self.assertGreater(report["usage"]["objects"], 90)
                    self.assertFalse(report["leaks"])

    def test_the_registry_does_not_hide_cycles_through_a_weak_map(self):
        for profile in PROFILES:
            with self.subTest(profile=profile):
                found = self.midway(profile, "keyed_cycles")["findings"]
                self.assertGreater(sum(each["instances"] for each in found if each["leak"]), 190)

    def test_without_tracing_it_says_what_it_could_not_judge(self):
        self.save("release", "untraced", 1)
        self.assertIn("refused to stop the other threads", self.load("snap0")["why_unread"])

    def test_long_and_wide_heaps_are_whole(self):
        for shape in ("list", "wide", "random"):
            report = self.take("release", shape, 100000)
            self.assertEqual((report["objects"]["outstanding"], report["leaks"]), (100001, False))

    def test_a_process_with_only_its_heaps_size_to_spare_saves_one_and_hardly_grows(self):
        # With 32-bit pointers, objects this small are smaller than what the copy keeps of them.
        if (SCENARIOS / "heaps_release").read_bytes()[4] != 2:
            self.skipTest("this target has 32-bit pointers, and the limit holds for 64")
        for shape in ("list", "wide", "random", "table", "missed"):
            with self.subTest(shape):
                result = self.launch(str(SCENARIOS / "heaps_release"), shape, "snap", "500000",
                                     "tight")
                self.assertEqual(result.returncode, 0, result.stderr)
                heap, growth = map(int, result.stdout.split())
                self.assertLess(growth, heap / 10)
                self.assertGreater(self.load()["objects"]["live"], 500000)

    def test_the_file_is_private_and_replaces_the_old_one(self):
        self.write("snap", "old")
        self.take("release", "places")
        self.assertEqual(stat.S_IMODE(os.stat(self.here / "snap").st_mode), 0o600)
        self.assertEqual(self.files(), ["snap"])

    def test_a_failure_names_its_cause(self):
        for profile in PROFILES:
            result = self.save(profile, "places", path="missing/snap")
            self.assertEqual(result.returncode, errno.ENOENT)
            self.assertIn("missing/snap: the file cannot be written (No such file", result.stderr)

    def test_a_write_that_fails_keeps_the_old_file(self):
        self.write("snap", "old")
        result = self.launch("sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$0" graph snap 1',
                             str(SCENARIOS / "heaps_release"))
        self.assertEqual((result.returncode, self.read("snap"), self.files()),
                         (errno.EFBIG, "old", ["snap"]))

    def test_release_refuses_under_a_sanitizer(self):
        result = self.save("lsan", "places")
        self.assertEqual((result.returncode, self.files()), (errno.ENOTSUP, []))
        self.assertIn("under a sanitizer", result.stderr)
