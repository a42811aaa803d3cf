module git.example.com/fastclock.git/bindings/go

go 1.19
