module git.example.com/fastclock.git/bindings/go/fastzap

go 1.19

// The main module is not listed, since no version of it is in every clone. go get adds its latest.

require go.uber.org/zap v1.27.0

require go.uber.org/multierr v1.10.0 // indirect
