# Prints the grey levels of a picture: the demo's two results side by side, under their names.

# Logarithmic from 1 to 1000, in 16 steps, which keep the file small. A negative cell is black.
function grey(value,    step) {
  step = value > 1 ? int(16 * log(value) / log(1000)) : 0
  return 17 * (step < 15 ? step : 15)
}

# Whether a pixel is on a letter. Each letter is five rows of three dots.
function inked(name, x, y,    column, row, letter) {
  if (x < margin || y < margin) return 0
  column = int((x - margin) / dot)
  row = int((y - margin) / dot)
  letter = substr(name, int(column / 4) + 1, 1)
  return column % 4 < 3 && substr(font[letter], 4 * row + column % 4 + 1, 1) == "#"
}

BEGIN {
  font["A"] = ".#. #.# ### #.# #.#"
  font["D"] = "##. #.# #.# #.# ##."
  font["E"] = "### #.. ##. #.. ###"
  font["F"] = "### #.. ##. #.. #.."
  font["I"] = "### .#. .#. .#. ###"
  font["L"] = "#.. #.. #.. #.. ###"
  font["N"] = "#.# ### ### ### #.#"
  font["P"] = "##. #.# ##. #.. #.."
  font["T"] = "### .#. .#. .#. .#."
  font["U"] = "#.# #.# #.# #.# ###"
  dot = 3
  margin = 6
  banner = 5 * dot + 2 * margin
}

FNR == 1 {
  name = NR == 1 ? "PLAIN" : "DEFAULT"
  for (y = 0; y < banner; y++) for (x = 0; x < NF; x++) line[y] = line[y] " " (inked(name, x, y) ? 0 : 255)
}

{
  for (x = 1; x <= NF; x++) line[banner + FNR - 1] = line[banner + FNR - 1] " " grey($x + 0)
  if (NR == FNR) line[banner + FNR - 1] = line[banner + FNR - 1] " 255 255 255 255"
}

NR == 1 { for (y = 0; y < banner; y++) line[y] = line[y] " 255 255 255 255" }

END { for (y = 0; y < banner + FNR; y++) print line[y] }
