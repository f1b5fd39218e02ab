"""The paper's two models, iLSVM and MT-iLSVM."""
