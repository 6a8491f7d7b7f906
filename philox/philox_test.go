package philox_test

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/philox"
)

// A word is a number that the vectors write in hexadecimal.
type word uint64

func (w *word) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*w = word(n)
	return err
}

// recorded holds what Random123 (D. E. Shaw Research) and TensorFlow gave.
type recorded struct {
	Blocks []struct {
		Generator            string
		Rounds               int
		Published            bool
		Counter, Key, Output []word
	}
	Streams []struct {
		Seed, Seed2, Skip word
		Output            []word
	} `json:"tf_streams"`
	TwoSkips []struct {
		Seed, Seed2   word
		Skips, Output []word
		LosesCarry    bool `json:"loses_carry"`
	} `json:"tf_two_skips"`
}

func load(t *testing.T) recorded {
	t.Helper()
	data, err := os.ReadFile("../vectors/recorded/philox.json")
	if err != nil {
		t.Fatal(err)
	}
	var r recorded
	if err := json.Unmarshal(data, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func convert[To, From ~uint32 | ~uint64](from []From) []To {
	to := make([]To, len(from))
	for i, w := range from {
		to[i] = To(w)
	}
	return to
}

func draw(s *philox.Stream, n int) []uint32 {
	samples := make([]uint32, n)
	for i := range samples {
		samples[i] = s.Uint32()
	}
	return samples
}

func TestBlocksMatchRandom123(t *testing.T) {
	blocks, published := load(t).Blocks, 0
	for _, b := range blocks {
		c32, k32 := convert[uint32](b.Counter), convert[uint32](b.Key)
		c64, k64 := convert[uint64](b.Counter), convert[uint64](b.Key)
		var got []word
		switch b.Generator {
		case "philox2x32":
			out := philox.Block2x32([2]uint32(c32), k32[0], b.Rounds)
			got = convert[word](out[:])
		case "philox4x32":
			out := philox.Block4x32([4]uint32(c32), [2]uint32(k32), b.Rounds)
			got = convert[word](out[:])
		case "philox2x64":
			out := philox.Block2x64([2]uint64(c64), k64[0], b.Rounds)
			got = convert[word](out[:])
		case "philox4x64":
			out := philox.Block4x64([4]uint64(c64), [2]uint64(k64), b.Rounds)
			got = convert[word](out[:])
		}
		if !slices.Equal(got, b.Output) {
			t.Errorf("%s-%d(%x, %x) = %x, want %x", b.Generator, b.Rounds, b.Counter, b.Key, got, b.Output)
		}
		if b.Published {
			published++
		}
	}
	if len(blocks) != 128 || published != 24 {
		t.Errorf("checked %d blocks, %d of them published; want 128 and 24", len(blocks), published)
	}
}

func TestStreamsMatchTensorFlow(t *testing.T) {
	streams := load(t).Streams
	for _, c := range streams {
		s := philox.NewStream(uint64(c.Seed), uint64(c.Seed2))
		s.SkipBlocks(uint64(c.Skip))
		if got := convert[word](draw(&s, 8)); !slices.Equal(got, c.Output) {
			t.Errorf("stream (%x, %x) after %x blocks = %x, want %x", c.Seed, c.Seed2, c.Skip, got, c.Output)
		}
	}
	if len(streams) != 70 {
		t.Errorf("checked %d streams, want 70", len(streams))
	}
}

func TestSkipKeepsTheCarryThatTensorFlowLoses(t *testing.T) {
	differences := 0
	for _, c := range load(t).TwoSkips {
		s := philox.NewStream(uint64(c.Seed), uint64(c.Seed2))
		sum := new(big.Int).Lsh(new(big.Int).SetUint64(uint64(c.Seed2)), 64)
		for _, n := range c.Skips {
			s.SkipBlocks(uint64(n))
			sum.Add(sum, new(big.Int).SetUint64(uint64(n)))
		}
		got := draw(&s, 8)

		var counter [4]uint32
		for i := range counter {
			counter[i] = uint32(new(big.Int).And(sum, big.NewInt(math.MaxUint32)).Uint64())
			sum.Rsh(sum, 32)
		}
		want := philox.Block4x32(counter, [2]uint32{uint32(c.Seed), uint32(c.Seed >> 32)}, philox.Rounds)
		if [4]uint32(got) != want {
			t.Errorf("stream (%x, %x) after %x blocks = %x, want %x", c.Seed, c.Seed2, c.Skips, got[:4], want)
		}
		if differs := !slices.Equal(convert[word](got), c.Output); differs != c.LosesCarry {
			t.Errorf("stream (%x, %x) after %x blocks: differs from TensorFlow = %t, want %t", c.Seed, c.Seed2, c.Skips, differs, c.LosesCarry)
		}
		if c.LosesCarry {
			differences++
		}
	}
	if differences != 9 {
		t.Errorf("%d rows lose the carry, want 9", differences)
	}
}

func TestSkipEqualsDrawing(t *testing.T) {
	for start := range 5 {
		for n := range 14 {
			drawn := philox.NewStream(3, 4)
			drawn.SkipBlocks(math.MaxUint64 - 1) // cross into the upper half
			draw(&drawn, start)
			skipped := drawn
			draw(&drawn, n)
			skipped.Skip(uint64(n))
			if skipped != drawn {
				t.Errorf("from sample %d, Skip(%d) gives %v, want %v", start, n, skipped, drawn)
			}
		}
	}
}

func TestLargestSkipFromInsideABlock(t *testing.T) {
	got, want := philox.NewStream(3, 4), philox.NewStream(3, 4)
	got.Skip(3)
	got.Skip(math.MaxUint64)
	want.SkipBlocks(1 << 62)
	want.Skip(2)
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUint64JoinsTwoSamples(t *testing.T) {
	s := philox.NewStream(1, 2)
	if got, want := s.Uint64(), uint64(2364392915<<32|3878945999); got != want {
		t.Errorf("Uint64() = %x, want %x", got, want)
	}
}

func TestSaveAndRestore(t *testing.T) {
	s := philox.NewStream(math.MaxUint64, 7)
	s.Skip(1 << 60)
	for range 9 {
		saved, _ := s.MarshalBinary()
		var restored philox.Stream
		if err := restored.UnmarshalBinary(saved); err != nil || restored != s {
			t.Errorf("restored %v, %v; want %v", restored, err, s)
		}
		s.Uint32()
	}
}

func TestSavedFormIsFrozen(t *testing.T) {
	const want = "7068696c6f78313a" + "0100000000000000" + "0300000000000000" + "0200000000000000" + "01"
	s := philox.NewStream(1, 2)
	s.Skip(13)
	if saved, _ := s.MarshalBinary(); hex.EncodeToString(saved) != want {
		t.Errorf("saved as %x, want %s", saved, want)
	}
}

func TestRestoreRefusesOtherData(t *testing.T) {
	good, _ := philox.NewStream(1, 2).MarshalBinary()
	last := len(good) - 1
	for name, data := range map[string][]byte{
		"empty":        nil,
		"cut off":      good[:last],
		"too long":     slices.Concat(good, []byte{0}),
		"another tag":  slices.Concat([]byte("philox2:"), good[8:]),
		"a fifth word": slices.Concat(good[:last], []byte{4}),
	} {
		s := philox.NewStream(5, 6)
		if err := s.UnmarshalBinary(data); err == nil || s != philox.NewStream(5, 6) {
			t.Errorf("%s: error %v and stream %v, want an error and no change", name, err, s)
		}
	}
}
