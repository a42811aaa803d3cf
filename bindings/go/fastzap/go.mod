module git.example.com/fastclock.git/bindings/go/fastzap

go 1.19

require (
	git.example.com/fastclock.git/bindings/go v0.0.0-00010101000000-000000000000 // lower than any, even a commit's
	go.uber.org/zap v1.27.0
)

require go.uber.org/multierr v1.10.0 // indirect

replace git.example.com/fastclock.git/bindings/go => ../
