// This file lets the package declare a function without a body on every architecture.
