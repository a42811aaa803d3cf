module recipes

go 1.19

require (
	git.example.com/fastclock.git/bindings/go v0.0.0
	git.example.com/fastclock.git/bindings/go/fastzap v0.0.0
	git.example.com/fastclock.git/bindings/go/fastzerolog v0.0.0
	github.com/rs/zerolog v1.33.0
	go.uber.org/zap v1.27.0
)

require (
	github.com/mattn/go-colorable v0.1.13 // indirect
	github.com/mattn/go-isatty v0.0.19 // indirect
	go.uber.org/multierr v1.10.0 // indirect
	golang.org/x/sys v0.12.0 // indirect
)

replace (
	git.example.com/fastclock.git/bindings/go => ../../../bindings/go
	git.example.com/fastclock.git/bindings/go/fastzap => ../../../bindings/go/fastzap
	git.example.com/fastclock.git/bindings/go/fastzerolog => ../../../bindings/go/fastzerolog
)
