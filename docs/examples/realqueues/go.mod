module github.com/sluice/sluice/docs/examples/realqueues

go 1.26.0

require (
	github.com/Workiva/go-datastructures v1.1.7
	github.com/gammazero/chanqueue v1.1.3
	github.com/puzpuzpuz/xsync/v4 v4.5.0
	github.com/sluice/sluice v0.0.0
	github.com/smallnest/chanx v1.2.0
	golang.design/x/chann v0.1.2
	golang.org/x/sync v0.25.0
	k8s.io/client-go v0.37.2
)

require (
	github.com/anishathalye/porcupine v1.3.1 // indirect
	github.com/davecgh/go-spew v1.1.2-0.20180830191138-d8f796af33cc // indirect
	github.com/gammazero/deque v1.2.2 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	golang.org/x/time v0.15.0 // indirect
	k8s.io/apimachinery v0.37.2 // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
	k8s.io/utils v0.0.0-20260626114624-be93311217bd // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/sluice/sluice => ../../..
