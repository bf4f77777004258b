// Tensorctl reads, converts and computes with tensor files, as jq does with JSON.
package main

import (
	"os"

	"tensorctl/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
