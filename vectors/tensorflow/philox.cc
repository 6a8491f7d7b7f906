// Reads lines of "seed seed2 skip..." in hex. For each, prints the eight
// samples that TensorFlow's generator gives after those skips. No op exposes
// Skip with a count of the caller's choice, so answers.py compiles this against
// the headers that TensorFlow ships.

#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>

#include "xla/tsl/lib/random/philox_random.h"

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    uint64_t seed, seed2;
    words >> std::hex >> seed >> seed2;
    tsl::random::PhiloxRandom generator(seed, seed2);
    for (uint64_t skip; words >> skip;) generator.Skip(skip);
    for (int block = 0; block < 2; block++) {
      auto samples = generator();
      for (int i = 0; i < 4; i++) std::cout << std::hex << samples[i] << ' ';
    }
    std::cout << '\n';
  }
}
