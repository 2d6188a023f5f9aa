package main

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/demo"
)

type demoCmd struct{}

func (*demoCmd) Run(ctx context.Context, term console) error {
	return demo.Run(ctx, term.out, version())
}
