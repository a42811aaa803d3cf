module git.example.com/fastclock.git/bindings/go/fastzerolog

go 1.19

require (
	git.example.com/fastclock.git/bindings/go v0.0.0-00010101000000-000000000000 // lower than any, even a commit's
	github.com/rs/zerolog v1.33.0
)

require (
	github.com/mattn/go-colorable v0.1.13 // indirect
	github.com/mattn/go-isatty v0.0.19 // indirect
	golang.org/x/sys v0.12.0 // indirect
)

replace git.example.com/fastclock.git/bindings/go => ../
