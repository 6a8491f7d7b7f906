package hunt

import (
	"context"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/bytedance/gopkg/lang/channel"
	"github.com/jolestar/go-commons-pool/v2/collections"
	"github.com/pion/transport/v3/packetio"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestPacketBuffer(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		b := packetio.NewBuffer()
		return conformance.Queue{
			Put: func(_ context.Context, v int) error {
				_, err := b.Write(binary.BigEndian.AppendUint32(nil, uint32(v)))
				return err
			},
			Get: func(context.Context) (int, error) {
				packet := make([]byte, 4)
				_, err := b.Read(packet)
				return int(binary.BigEndian.Uint32(packet)), err
			},
			Len: b.Count, Close: func() { b.Close() },
		}
	}, conformance.Promises{Unbounded: true, PutIgnoresContext: true, GetIgnoresContext: true, StrictClose: true}, conformance.Options{})
}

func TestBlockingDeque(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		d := collections.NewDeque(1 << 30)
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { return d.AddLast(v) },
			Get: func(ctx context.Context) (int, error) {
				item, err := d.PollFirstWithContext(ctx)
				if v, ok := item.(int); ok {
					return v, nil
				}
				return 0, errors.Join(err, errors.New("no element"))
			},
			Len: d.Size,
		}
	}, conformance.Promises{Unbounded: true}, conformance.Options{})
}

func TestGopkgChannel(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := channel.New(channel.WithSize(capacity - 1)) // its goroutine holds one more
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { c.Input(v); return nil },
			Get: func(ctx context.Context) (int, error) {
				select {
				case item := <-c.Output():
					return item.(int), nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			},
			Stop: func() { // its goroutine ends only once all is delivered
				c.Close()
				for range c.Output() {
				}
			},
		}
	}, conformance.Promises{PutIgnoresContext: true, Capacities: []int{2, 3, 4, 64}}, conformance.Options{})
}
