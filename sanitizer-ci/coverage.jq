# Reads gcov's JSON for every object file, and prints the coverage of the runtime and of diag/. A
# line counts once, however many builds have it, and is covered if any of them ran it.

def percent: (map(select(.ran)) | length) * 1000 / length | floor / 10;

def total($name; $least):
  "\(percent)%\tof the \(length) lines of \($name)",
  if percent < $least then error("the coverage of \($name) is under \($least)%") else empty end;

[inputs | .files[] | (.file | ltrimstr($root + "/") | ltrimstr("./")) as $file
 | select($file | test("^(arc|weak|diag)/"))
 | .lines[] | {$file, line: .line_number, count}]
| group_by([.file, .line]) | map(.[0] + {ran: any(.count > 0)})
| (group_by(.file)[]
   | "\(percent)%\t\(.[0].file)\t\(map(select(.ran | not) | .line) | join(" "))"),
  (map(select(.file | startswith("diag/") | not)) | total("arc/ and weak/"; $least)),
  (map(select(.file | startswith("diag/"))) | total("diag/"; $least_of_diag))
