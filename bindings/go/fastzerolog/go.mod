module git.example.com/fastclock.git/bindings/go/fastzerolog

go 1.19

// The main module is not listed, since no version of it is in every clone. go get adds its latest.

require github.com/rs/zerolog v1.33.0

require (
	github.com/mattn/go-colorable v0.1.13 // indirect
	github.com/mattn/go-isatty v0.0.19 // indirect
	golang.org/x/sys v0.12.0 // indirect
)
