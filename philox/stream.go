package philox

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// A Stream is TensorFlow's sequence of 32-bit samples for a pair of seeds, and
// a position in it. Sample i is word i mod 4 of the 10-round Philox4x32 block
// whose key is seed and whose counter is seed2·2^64 + i div 4, modulo 2^128.
//
// A Stream is a value. A copy goes on by itself from the same position, and two
// Streams are == exactly when they have the same key, counter and word, however
// they got there. The zero Stream is NewStream(0, 0).
//
// A *Stream is a [math/rand/v2.Source]. It is not safe for concurrent use.
type Stream struct {
	key    uint64
	lo, hi uint64    // the counter of the block that holds the next sample
	word   uint32    // the next sample's place in that block
	block  [4]uint32 // that block if word > 0; otherwise zero, so that == works
}

// NewStream returns the stream for a pair of seeds, at sample 0. TensorFlow's
// signed seeds convert with uint64(seed). Its kernels take (0, 0) as a request
// for random seeds; here that is a stream like any other.
func NewStream(seed, seed2 uint64) Stream {
	return Stream{key: seed, hi: seed2}
}

// Uint32 returns the next sample.
func (s *Stream) Uint32() uint32 {
	if s.word == 0 {
		s.block = s.compute()
	}
	sample := s.block[s.word%4]
	if s.word++; s.word == 4 {
		s.word, s.block = 0, [4]uint32{}
		s.advance(1)
	}
	return sample
}

// Uint64 returns the next two samples, the first as the lower half.
func (s *Stream) Uint64() uint64 {
	lower := s.Uint32()
	return uint64(s.Uint32())<<32 | uint64(lower)
}

// maxRun is the most blocks that are made in one go. The runtime cannot preempt
// assembly, so a huge Fill would otherwise hold up the garbage collector.
const maxRun = 4096

// Fill sets dst to the next len(dst) samples. It gives what as many calls of
// [Stream.Uint32] would, several times faster, and uses AVX-512 or AVX2 where
// the processor has it, unless the program is built with the purego tag.
func (s *Stream) Fill(dst []uint32) {
	for len(dst) > 0 {
		// A run is whole pairs of blocks, and stops where the counter's first
		// word wraps so that it needs no carry. The rest goes one by one.
		untilWrap := math.MaxUint32 - uint64(uint32(s.lo)) + 1
		blocks := min(uint64(len(dst)/4), untilWrap, maxRun) &^ 1
		if blocks == 0 || s.word != 0 {
			dst[0], dst = s.Uint32(), dst[1:]
			continue
		}
		var r run
		r.init(s.counterWords(), s.keyWords())
		fill(dst[:4*blocks], uint32(s.lo), &r)
		dst = dst[4*blocks:]
		s.advance(blocks)
	}
}

// Skip passes over the given number of samples in constant time.
func (s *Stream) Skip(samples uint64) {
	word := s.word + uint32(samples%4)
	s.word = word % 4
	s.SkipBlocks(samples/4 + uint64(word/4))
}

// SkipBlocks passes over four samples for each block in constant time, as
// TensorFlow's PhiloxRandom::Skip does. That method can lose a carry into the
// upper half of the counter (loses_carry in the vectors); this one cannot.
func (s *Stream) SkipBlocks(blocks uint64) {
	s.advance(blocks)
	s.block = [4]uint32{}
	if s.word != 0 {
		s.block = s.compute()
	}
}

func (s *Stream) advance(blocks uint64) {
	var carry uint64
	s.lo, carry = bits.Add64(s.lo, blocks, 0)
	s.hi += carry
}

func (s *Stream) compute() [4]uint32 {
	return Block4x32(s.counterWords(), s.keyWords(), Rounds)
}

func (s *Stream) counterWords() [4]uint32 {
	return [4]uint32{uint32(s.lo), uint32(s.lo >> 32), uint32(s.hi), uint32(s.hi >> 32)}
}

func (s *Stream) keyWords() [2]uint32 {
	return [2]uint32{uint32(s.key), uint32(s.key >> 32)}
}

// A saved stream is this tag, which carries the version; then the key and the
// counter, least significant byte first; then the word.
const (
	savedTag  = "philox1:"
	savedSize = len(savedTag) + 8 + 16 + 1
)

// AppendBinary appends what [Stream.MarshalBinary] returns to b.
func (s Stream) AppendBinary(b []byte) ([]byte, error) {
	b = append(b, savedTag...)
	b = binary.LittleEndian.AppendUint64(b, s.key)
	b = binary.LittleEndian.AppendUint64(b, s.lo)
	b = binary.LittleEndian.AppendUint64(b, s.hi)
	return append(b, byte(s.word)), nil
}

// MarshalBinary saves the stream and its position. The error is always nil.
func (s Stream) MarshalBinary() ([]byte, error) {
	return s.AppendBinary(make([]byte, 0, savedSize))
}

// UnmarshalBinary restores what [Stream.MarshalBinary] saved, in constant time.
// After an error the stream is as it was.
func (s *Stream) UnmarshalBinary(data []byte) error {
	if len(data) != savedSize || string(data[:len(savedTag)]) != savedTag || data[savedSize-1] > 3 {
		return errors.New("philox: the data is not a saved Stream")
	}
	data = data[len(savedTag):]
	*s = Stream{
		key: binary.LittleEndian.Uint64(data),
		lo:  binary.LittleEndian.Uint64(data[8:]),
		hi:  binary.LittleEndian.Uint64(data[16:]),
	}
	s.Skip(uint64(data[24]))
	return nil
}
