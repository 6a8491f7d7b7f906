package planted

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type lazyClient struct {
	mu    sync.Mutex
	conn  atomic.Pointer[string]
	dials int
}

func (c *lazyClient) get() *string {
	if conn := c.conn.Load(); conn != nil {
		return conn
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The bug skips the second look, so a caller that waited dials again.
	if !*bugs {
		if conn := c.conn.Load(); conn != nil {
			return conn
		}
	}
	c.dials++
	conn := new("connection")
	c.conn.Store(conn)
	return conn
}

// TestLazyInit fails an assertion.
func TestLazyInit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c lazyClient
		var a, b *string
		together(func() { a = c.get() }, func() { b = c.get() })
		if a != b || c.dials != 1 {
			t.Errorf("dialed %d times, want one shared connection", c.dials)
		}
	})
}

type priceCache struct {
	db      sync.Map
	mu      sync.Mutex
	prices  map[string]any
	version int
}

func (c *priceCache) get(item string) any {
	c.mu.Lock()
	price, ok := c.prices[item]
	version := c.version
	c.mu.Unlock()
	if ok {
		return price
	}
	price, _ = c.db.Load(item)
	c.mu.Lock()
	defer c.mu.Unlock()
	// The bug keeps a price that was replaced while it was being loaded.
	if *bugs || version == c.version {
		c.prices[item] = price
	}
	return price
}

func (c *priceCache) set(item string, price int) {
	c.db.Store(item, price)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	delete(c.prices, item)
}

// TestCacheInvalidation fails an assertion.
func TestCacheInvalidation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &priceCache{prices: map[string]any{}}
		c.set("tea", 3)
		together(func() { c.get("tea") }, func() { c.set("tea", 4) })
		if got := c.get("tea"); got != 4 {
			t.Errorf("price = %v, want 4", got)
		}
	})
}

type singleflight struct{ calls sync.Map }

func (s *singleflight) forget(key string) { s.calls.Delete(key) }

func (s *singleflight) do(key string, fetch func()) {
	done := make(chan struct{})
	if running, ok := s.calls.LoadOrStore(key, done); ok {
		<-running.(chan struct{})
		return
	}
	defer close(done)
	fetch()
	if *bugs {
		// A forgotten call removes the entry of the call that replaced it.
		s.calls.Delete(key)
	} else {
		s.calls.CompareAndDelete(key, done)
	}
}

// TestSingleflight fails an assertion. It needs three goroutines.
func TestSingleflight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s singleflight
		var fetches atomic.Int32
		slow := func() {
			fetches.Add(1)
			time.Sleep(time.Second)
		}
		var wg sync.WaitGroup
		wg.Go(func() { s.do("page", func() {}) })
		wg.Go(func() {
			s.forget("page")
			s.do("page", slow)
		})
		synctest.Wait()
		s.do("page", slow)
		wg.Wait()
		if n := fetches.Load(); n != 1 {
			t.Errorf("%d slow fetches, want 1", n)
		}
	})
}

type hitTable struct {
	mu    sync.RWMutex
	slots []atomic.Int64
}

func (h *hitTable) hit(slot int) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	h.slots[slot].Add(1)
}

func (h *hitTable) grow() {
	h.mu.Lock()
	defer h.mu.Unlock()
	old := h.slots
	bigger := make([]atomic.Int64, 2*len(old))
	move := func() {
		for i := range old {
			bigger[i].Store(old[i].Load())
		}
	}
	if *bugs {
		// Copying without the lock loses hits on slots that were already copied.
		h.mu.Unlock()
		move()
		h.mu.Lock()
	} else {
		move()
	}
	h.slots = bigger
}

// TestTableResize fails an assertion, behind hundreds of uneventful operations.
func TestTableResize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := &hitTable{slots: make([]atomic.Int64, 2)}
		var wg sync.WaitGroup
		for i := range 200 {
			if i == 195 {
				wg.Go(h.grow)
			}
			h.hit(i % 2)
		}
		wg.Wait()
		if n := h.slots[0].Load() + h.slots[1].Load(); n != 200 {
			t.Errorf("%d hits, want 200", n)
		}
	})
}

type config struct {
	onDisk atomic.Int64
	mu     sync.Mutex
	live   int64
}

func (c *config) reload() {
	var revision int64
	if *bugs {
		// Reading before locking lets an older revision replace a newer one.
		revision = c.onDisk.Load()
		c.mu.Lock()
	} else {
		c.mu.Lock()
		revision = c.onDisk.Load()
	}
	c.live = revision
	c.mu.Unlock()
}

// TestConfigReload fails an assertion. It needs three goroutines.
func TestConfigReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c config
		for range 2 {
			c.onDisk.Add(1)
			go c.reload()
		}
		synctest.Wait()
		if c.live != 2 {
			t.Errorf("revision %d is live, want 2", c.live)
		}
	})
}

const idBlock = 256

type idAllocator struct {
	mu          sync.Mutex
	next, limit int
	reserve     func(limit int)
}

func (a *idAllocator) id() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.next == a.limit {
		start := a.limit
		a.mu.Unlock()
		a.reserve(start + idBlock)
		a.mu.Lock()
		// The bug starts a block again that another caller has just started.
		if *bugs || a.limit == start {
			a.next, a.limit = start, start+idBlock
		}
	}
	a.next++
	return a.next
}

// TestIDBlocks fails an assertion, behind hundreds of uneventful operations.
func TestIDBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reserved sync.Map
		a := &idAllocator{limit: idBlock, reserve: func(limit int) { reserved.Store(limit, true) }}
		var ids [300]int
		fill := func(part []int) {
			for i := range part {
				part[i] = a.id()
			}
		}
		together(func() { fill(ids[:150]) }, func() { fill(ids[150:]) })
		seen := map[int]bool{}
		for _, id := range ids {
			if seen[id] {
				t.Fatalf("id %d was given out twice", id)
			}
			seen[id] = true
		}
	})
}
