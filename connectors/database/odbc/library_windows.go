package odbc

import "golang.org/x/sys/windows"

func openLibrary() (find func(name string) (uintptr, error), err error) {
	library := windows.NewLazySystemDLL("odbc32.dll")
	return func(name string) (uintptr, error) {
		return windows.GetProcAddress(windows.Handle(library.Handle()), name)
	}, library.Load()
}
