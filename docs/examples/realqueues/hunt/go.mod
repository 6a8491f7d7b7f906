module github.com/sluice/sluice/docs/examples/realqueues/hunt

go 1.26.0

require (
	github.com/bytedance/gopkg v0.1.4
	github.com/jackc/puddle/v2 v2.2.4
	github.com/jolestar/go-commons-pool/v2 v2.1.2
	github.com/pion/transport/v3 v3.1.1
	github.com/sluice/sluice v0.0.0
	github.com/subchen/go-trylock/v2 v2.0.0
	github.com/zeromicro/go-zero v1.11.0
)

require (
	github.com/anishathalye/porcupine v1.3.1 // indirect
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/sluice/sluice => ../../../..
