package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/install"
)

func withPlaceFlags(cmd *cobra.Command, place *install.Place) *cobra.Command {
	cmd.Flags().StringVar(&place.Prefix, "prefix", "", "use `DIR`/share/jupyter")
	cmd.Flags().BoolVar(&place.User, "user", false, "use your own Jupyter folder, even in a virtual or conda environment")
	cmd.MarkFlagsMutuallyExclusive("prefix", "user")
	return cmd
}

func installCommand() *cobra.Command {
	var place install.Place
	return withPlaceFlags(&cobra.Command{
		Use:   "install",
		Short: "Register the kernel with Jupyter",
		Long:  "Register the kernel with Jupyter: in the active virtual or conda environment if there is one, or else for your user.",
		Args:  arguments(0),
		RunE: func(*cobra.Command, []string) error {
			dir, err := install.Register(place)
			if err == nil {
				fmt.Println("Registered the kernel in", dir)
			}
			return err
		},
	}, &place)
}

func uninstallCommand() *cobra.Command {
	var place install.Place
	return withPlaceFlags(&cobra.Command{
		Use:   "uninstall",
		Short: "Remove the kernel from Jupyter",
		Args:  arguments(0),
		RunE: func(*cobra.Command, []string) error {
			removed, err := install.Unregister(place)
			for _, dir := range removed {
				fmt.Println("Removed", dir)
			}
			if err == nil && len(removed) == 0 {
				fmt.Println("The kernel is not registered there.")
			}
			return err
		},
	}, &place)
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed, what is missing and how to get it",
		Args:  arguments(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return install.Doctor(cmd.Context(), cmd.OutOrStdout()) },
	}
}
