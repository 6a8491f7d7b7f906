package philox_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/sluice/sluice/philox"
)

func ExampleStream() {
	s := philox.NewStream(1, 2)
	fmt.Println(s.Uint32())

	s.Skip(1)
	samples := make([]uint32, 2)
	s.Fill(samples)
	fmt.Println(samples)
	// Output:
	// 3878945999
	// [1057429302 168492509]
}

func ExampleStream_source() {
	s := philox.NewStream(1, 2)
	fmt.Println(rand.New(&s).Uint64())
	// Output: 10154990248698053839
}

func ExampleStream_MarshalBinary() {
	s := philox.NewStream(1, 2)
	s.Skip(1 << 60)
	saved, err := s.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var restored philox.Stream
	if err := restored.UnmarshalBinary(saved); err != nil {
		log.Fatal(err)
	}
	fmt.Println(restored.Uint32() == s.Uint32())
	// Output: true
}

func ExampleBlock2x32() {
	fmt.Printf("%08x\n", philox.Block2x32([2]uint32{}, 0, philox.Rounds))
	// Output: [ff1dae59 6cd10df2]
}

func ExampleBlock4x32() {
	fmt.Printf("%08x\n", philox.Block4x32([4]uint32{}, [2]uint32{}, philox.Rounds))
	// Output: [6627e8d5 e169c58d bc57ac4c 9b00dbd8]
}

func ExampleBlock2x64() {
	fmt.Printf("%016x\n", philox.Block2x64([2]uint64{}, 0, philox.Rounds))
	// Output: [ca00a0459843d731 66c24222c9a845b5]
}

func ExampleBlock4x64() {
	fmt.Printf("%016x\n", philox.Block4x64([4]uint64{}, [2]uint64{}, philox.Rounds))
	// Output: [16554d9eca36314c db20fe9d672d0fdc d7e772cee186176b 7e68b68aec7ba23b]
}
