"""The shared test kit: strict fakes of remote services, and real hosts to run against them."""
