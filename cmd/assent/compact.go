package main

import (
	"fmt"

	"github.com/assent/assent/cmd/assent/internal/datadir"
)

func runCompact(configName string) error {
	f, err := readConfig(configName)
	if err != nil {
		return err
	}
	replaced, err := datadir.Compact(f)
	if err != nil {
		return err
	}
	fmt.Println("Rewrote", datadir.StorePath(f), "without the bytes of what was erased or deleted.")
	for _, folder := range replaced {
		fmt.Println("They may still be in", folder+", which a restore set aside.")
	}
	return nil
}
