module restored

go 1.19

require git.example.com/fastclock.git/bindings/go v0.0.0

replace git.example.com/fastclock.git/bindings/go => ../../../bindings/go
