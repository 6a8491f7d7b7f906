package seeds

import (
	"encoding/binary"
	"math/big"
	"slices"
)

const twisterWords = 624

// A twister is MT19937 (Matsumoto and Nishimura), as Python's random.Random.
type twister struct {
	state [twisterWords]uint32
	next  int // the oldest word, which the next output replaces
}

// newTwister returns random.Random(seed), whose key is the 32-bit words of the
// seed's absolute value, least significant first.
func newTwister(seed *big.Int) *twister {
	words := max((seed.BitLen()+31)/32, 1)
	key := seed.FillBytes(make([]byte, 4*words))
	slices.Reverse(key)

	t := new(twister)
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	stir := func(factor, addend uint32) {
		s[i] = (s[i] ^ spread(i)*factor) + addend
		if i++; i == twisterWords {
			s[0], i = s[twisterWords-1], 1
		}
	}
	for k := range max(twisterWords, words) {
		j := k % words
		stir(1664525, binary.LittleEndian.Uint32(key[4*j:])+uint32(j))
	}
	for range twisterWords - 1 {
		stir(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) uint32() uint32 {
	word := func(offset int) *uint32 { return &t.state[(t.next+offset)%twisterWords] }
	joined := *word(0)&(1<<31) | *word(1)&^(1<<31)
	y := *word(397) ^ joined>>1 ^ (joined&1)*0x9908b0df
	*word(0) = y
	t.next = (t.next + 1) % twisterWords

	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// randint31 is randint(0, 2**31-1), which draws 32 bits until they are in range.
func (t *twister) randint31() int64 {
	for {
		if y := t.uint32(); y < 1<<31 {
			return int64(y)
		}
	}
}
