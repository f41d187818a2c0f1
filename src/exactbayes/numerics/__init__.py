"""Log-space special functions, quadrature and root finding."""
