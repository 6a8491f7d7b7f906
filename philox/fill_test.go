package philox

import (
	"maps"
	"math"
	"slices"
	"testing"
)

// checkFill compares Fill with Uint32, which shares no loop with either the
// vector or the portable code, for n words that start offset words into a slice.
func checkFill(t *testing.T, start Stream, offset, n int) {
	t.Helper()
	const guard = 0xdeadbeef
	got := slices.Repeat([]uint32{guard}, offset+n+8)
	want := slices.Clone(got)
	filled, drawn := start, start
	filled.Fill(got[offset : offset+n])
	for i := range n {
		want[offset+i] = drawn.Uint32()
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("filling %d words at offset %d from %x: word %d = %#x, want %#x", n, offset, start, i-offset, got[i], want[i])
		}
	}
	if filled != drawn {
		t.Fatalf("filling %d words from %x leaves %x, want %x", n, start, filled, drawn)
	}
}

func TestFillAtEveryLengthAndAlignment(t *testing.T) {
	start := NewStream(0x0123456789abcdef, 0xfedcba9876543210)
	for range 4 { // each place in a block
		for offset := range 8 { // each place in a vector
			for n := range 270 {
				checkFill(t, start, offset, n)
			}
		}
		start.Uint32()
	}
	checkFill(t, start, 1, 2*4*maxRun+71)
}

func TestFillAcrossCarries(t *testing.T) {
	for _, last := range []Stream{
		{key: 1, lo: math.MaxUint32},
		{key: 2, lo: math.MaxUint64},
		{key: 3, lo: math.MaxUint64, hi: math.MaxUint32},
		{key: math.MaxUint64, lo: math.MaxUint64, hi: math.MaxUint64},
	} {
		for ahead := range uint64(160) { // put the carry at each place in a run
			start := last
			start.lo -= 40
			start.Skip(ahead)
			checkFill(t, start, 0, 300)
		}
	}
}

// useOnly turns off all vector code but the named kind, until the test ends.
func useOnly(t testing.TB, name string) {
	for other, on := range vectorPaths {
		was := *on
		t.Cleanup(func() { *on = was })
		if *on = was && other == name; other == name && !was {
			t.Skip("this processor lacks", name)
		}
	}
}

func TestVectorEqualsPortable(t *testing.T) {
	for name := range vectorPaths {
		t.Run(name, func(t *testing.T) {
			useOnly(t, name)
			compareWithPortable(t)
		})
	}
}

func compareWithPortable(t *testing.T) {
	random := NewStream(1, 2)
	for pairs := range 100 {
		counter := [4]uint32{min(random.Uint32(), math.MaxUint32-200), random.Uint32(), random.Uint32(), random.Uint32()}
		key := [2]uint32{random.Uint32(), random.Uint32()}
		vector, portable := make([]uint32, 8*pairs), make([]uint32, 8*pairs)
		var r run
		r.init(counter, key)
		fill(vector, counter[0], &r)
		fillPortable(portable, counter[0], &r)
		if !slices.Equal(vector, portable) {
			t.Fatalf("counter %x, key %x:\nvector   %08x\nportable %08x", counter, key, vector, portable)
		}
	}
}

func TestFillDoesNotAllocate(t *testing.T) {
	allocs := testing.AllocsPerRun(10, func() {
		var samples [200]uint32
		s := NewStream(1, 2)
		s.Fill(samples[:])
	})
	if allocs != 0 {
		t.Errorf("Fill allocates %v times, want 0", allocs)
	}
}

// BenchmarkFill fills 64 KiB. Its peer is testdata/random123.c.
func BenchmarkFill(b *testing.B) {
	dst, s := make([]uint32, 16<<10), NewStream(1, 2)
	for _, name := range append(slices.Sorted(maps.Keys(vectorPaths)), "portable") {
		b.Run(name, func(b *testing.B) {
			useOnly(b, name)
			b.SetBytes(int64(4 * len(dst)))
			for b.Loop() {
				s.Fill(dst)
			}
		})
	}
}
