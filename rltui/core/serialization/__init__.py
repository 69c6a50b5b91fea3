"""State dicts: conversion between objects and named arrays."""
