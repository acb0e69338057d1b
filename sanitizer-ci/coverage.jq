# Reads gcov's JSON for every object file, and prints the coverage of arc/ and weak/. A line counts
# once, however many builds have it, and is covered if any of them ran it.

def percent: (map(select(.ran)) | length) * 1000 / length | floor / 10;

[inputs | .files[] | (.file | ltrimstr($root + "/") | ltrimstr("./")) as $file
 | select($file | test("^(arc|weak)/"))
 | .lines[] | {$file, line: .line_number, count}]
| group_by([.file, .line]) | map(.[0] + {ran: any(.count > 0)})
| (group_by(.file)[]
   | "\(percent)%\t\(.[0].file)\t\(map(select(.ran | not) | .line) | join(" "))"),
  "\(percent)%\tof \(length) lines",
  if percent < $least then error("coverage is under \($least)%") else empty end
