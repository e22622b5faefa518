# Prints the demo's sky, with -v part=sky, or its telescope's point spread function, with -v part=psf.

# Park and Miller's generator, which is the same in every awk.
function random() {
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
}

function abs(x) { return x < 0 ? -x : x }

# A tilted spiral with two arms.
function galaxy(x, y,    u, v, radius) {
  u = 0.87 * x - 0.5 * y
  v = 1.5 * (0.5 * x + 0.87 * y)
  radius = sqrt(u * u + v * v)
  return 3000 * exp(-radius / 11) * exp(1.8 * (cos(2 * atan2(v, u) - 6 * log(1 + radius / 6)) - 1))
}

function sky(x, y) {
  if (x == 75 && y == 150) return 3000 * 1e20
  return galaxy(x - 240, y - 125) + (random() < 0.0012) * 30 * exp(6 * random())
}

function spike(along, across) { return 0.001 * exp(-1.05 * abs(along) - across * across / 1.2) }

# A sharp core, a halo and four spikes.
function psf(x, y) {
  return 0.16 * exp(-(x * x + y * y) / 2) + 0.001 * exp(-2 * sqrt(x * x + y * y)) + spike(x, y) + spike(y, x)
}

BEGIN {
  seed = 2024
  height = part == "sky" ? 240 : 101
  width = part == "sky" ? 360 : 101
  for (y = 0; y < height; y++) for (x = 0; x < width; x++)
    printf "%.6e%s", part == "sky" ? sky(x, y) : psf(x - 50, y - 50), x < width - 1 ? " " : "\n"
}
