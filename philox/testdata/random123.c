// The peer of BenchmarkFill: Random123's Philox4x32-10 filling 64 KiB with the
// stream (1, 2). It prints a line in the format of Go's benchmarks.
//
// It needs Random123's headers, which Debian has as librandom123-dev:
//
//	cc -O3 -march=native -o /tmp/random123 philox/testdata/random123.c
//	/tmp/random123

#include <Random123/philox.h>
#include <stdio.h>
#include <time.h>

enum { BLOCKS = 4096, FILLS = 25000 };

static philox4x32_ctr_t buffer[BLOCKS];

// The seeds are read at run time, so that the compiler cannot fold them in.
static volatile uint32_t seed = 1, seed2 = 2;

// Like the Go code, fill counts in the first word alone.
static void fill(philox4x32_ctr_t counter, philox4x32_key_t key) {
	for (int i = 0; i < BLOCKS; i++) {
		buffer[i] = philox4x32(counter, key);
		counter.v[0]++;
	}
	__asm__ volatile("" : : "r"(buffer) : "memory"); // the stores must happen
}

int main(void) {
	philox4x32_key_t key = {{seed, seed >> 16}};
	philox4x32_ctr_t counter = {{0, seed >> 16, seed2, seed2 >> 16}};
	fill(counter, key);
	if (buffer[0].v[0] != 3878945999u) {
		fprintf(stderr, "the first sample is %u, want 3878945999\n", buffer[0].v[0]);
		return 1;
	}

	clock_t start = clock();
	for (int i = 0; i < FILLS; i++) {
		counter.v[0] += BLOCKS;
		fill(counter, key);
	}
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
	printf("BenchmarkFill/random123\t%d\t%.0f ns/op\t%.2f MB/s\n", FILLS,
	       seconds / FILLS * 1e9, sizeof buffer * (FILLS / seconds) / 1e6);
	return 0;
}
